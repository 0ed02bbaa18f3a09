"""The page: its headline figures, its table, and the order of its sections."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from pathlib import Path, PurePath
from xml.etree.ElementTree import Element, tostring

from showtell.core.errors import InputError
from showtell.core.files import write_privately
from showtell.evaluation.figures import Counts, Evaluation
from showtell.evaluation.mistakes import MATCH_IOU
from showtell.evaluation.report.confusion import confusion_matrix, most_confused
from showtell.evaluation.report.curve import precision_recall
from showtell.evaluation.report.illustrations import WorstMistakes, mistakes_by_cause
from showtell.evaluation.report.markup import named, ratio, tag
from showtell.evaluation.report.scatter import FEWEST_BOXES, Embedded, scatter
from showtell.finding.destinations import protect_inputs, require_writable

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
"""Has the browser itself refuse any script or request."""

TITLE = "showtell evaluation: "
_COLUMNS = ("Object", "True boxes", "Hits", "False finds", "Precision", "Recall", "F1")


def report_page(evaluation: Evaluation, worst: WorstMistakes, embedded: Sequence[Embedded]) -> str:
    style = Element("style")
    style.text = files(__package__).joinpath("style.css").read_text(encoding="utf-8")
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{TITLE}{PurePath(evaluation.truth).name}"),
        style,
    )
    body = tag("body", _header(evaluation), tag("main", *_sections(evaluation, worst, embedded)))
    page = tag("html", head, body, lang="en")
    return "<!doctype html>\n" + tostring(page, encoding="unicode", method="html")


def _sections(
    evaluation: Evaluation, worst: WorstMistakes, embedded: Sequence[Embedded]
) -> Iterator[Element]:
    """Each is left out when it would have nothing to show."""
    if evaluation.unreadable:
        items = (tag("li", each.error) for each in evaluation.unreadable)
        yield _section(
            "Pictures that could not be read", "They are in no figure.", tag("ul", *items)
        )
    if evaluation.objects:
        rule = (
            "Each true box was handed to the engine, which only had to name it."
            if evaluation.given_boxes
            else f"A hit has the right name, and an IoU of {MATCH_IOU} or more with a true box."
        )
        yield _section("Objects", rule, _scrolling(_table(evaluation)))
        matrix = _scrolling(confusion_matrix(evaluation))
        yield _section(
            "Confusion matrix",
            "The diagonal is right. The last column was not found, and the last row was found "
            "where no true box is. The stronger the colour, the larger the share of its row.",
            tag("div", matrix, most_confused(evaluation), class_="beside"),
        )
    if evaluation.curve:
        yield _section(
            "Precision and recall",
            "All objects together, as the threshold falls from 1 to 0.",
            precision_recall(evaluation),
        )
    if len(embedded) >= FEWEST_BOXES:
        yield _section(
            "How the engine sees them",
            "A t-SNE plot of the true boxes. Objects whose marks mingle are easily confused. "
            "The size of a cluster, and of the gap between two, means little.",
            scatter(embedded),
        )
    if any(evaluation.causes.values()):
        counts = ", ".join(f"{cause} {count:,}" for cause, count in evaluation.causes.items())
        yield _section("Mistakes", f"By cause: {counts}.", *mistakes_by_cause(evaluation, worst))


def _section(title: str, lead: str, *content: Element) -> Element:
    return tag("section", tag("h2", title), tag("p", lead), *content)


def _scrolling(wide: Element) -> Element:
    return tag("div", wide, class_="scrolling")


def _header(evaluation: Evaluation) -> Element:
    total, seconds = evaluation.total, evaluation.seconds_per_picture
    if evaluation.given_boxes:
        figures = {"Accuracy": ratio(evaluation.accuracy), "Boxes given": f"{total.true:,}"}
    else:
        figures = {
            "F1": ratio(total.f1),
            "Precision": ratio(total.precision),
            "Recall": ratio(total.recall),
            "COCO AP": ratio(evaluation.ap),
            "AP50": ratio(evaluation.ap50),
            "False finds per picture": ratio(evaluation.false_per_picture),
        }
    figures["Pictures"] = f"{evaluation.pictures:,}"
    if seconds is not None:
        figures["Time per picture"] = f"{seconds * 1000:,.0f} ms"
    settings = f" · engine {evaluation.engine} · threshold {evaluation.threshold:g}"
    tiles = (tag("div", tag("dt", name), tag("dd", value)) for name, value in figures.items())
    return tag(
        "header",
        tag("h1", "showtell evaluation"),
        tag("p", named(evaluation.truth), settings),
        tag("dl", *tiles),
    )


def _table(evaluation: Evaluation) -> Element:
    return tag(
        "table",
        tag("thead", tag("tr", *(tag("th", title, scope="col") for title in _COLUMNS))),
        tag("tbody", *(_row(name, counts) for name, counts in evaluation.objects.items())),
        tag("tfoot", _row("All", evaluation.total)),
    )


def _row(name: str, counts: Counts) -> Element:
    bar = tag("span", tag("span", style=f"width: {counts.f1 or 0:.0%}"), class_="bar")
    return tag(
        "tr",
        tag("th", named(name), scope="row"),
        *(tag("td", f"{number:,}") for number in (counts.true, counts.hits, counts.false)),
        *(tag("td", ratio(value)) for value in (counts.precision, counts.recall)),
        tag("td", bar, tag("span", ratio(counts.f1), class_="f1")),
    )


_HEAD_BYTES = 1000


def check_report_path(path: Path, inputs: Iterable[Path]) -> None:
    """Raise `InputError` before the long work, if the report could not or should not go there."""
    protect_inputs(inputs, [path])
    if path.suffix.lower() not in (".html", ".htm") or os.path.isdir(path):  # noqa: PTH112
        raise InputError(f"Cannot save the report as {path}. Give a file whose name ends in .html.")
    require_writable(path.parent, path)
    if path.exists() and not _is_report(path):
        raise InputError(
            f"Cannot save the report as {path}: that is another file. Choose a new name."
        )


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return f"<title>{TITLE}".encode() in file.read(_HEAD_BYTES)


def write_report(path: Path, page: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_privately(path, page.encode(), ".report-")
    except OSError as error:
        raise InputError(
            f"Could not write the report {path}: {error.strerror}. Save it somewhere else."
        ) from error
