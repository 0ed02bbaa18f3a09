"""The confusion matrix."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from unicodedata import east_asian_width
from xml.etree.ElementTree import Element

from showtell.evaluation.figures import Evaluation
from showtell.evaluation.report.markup import named, tag

_GRID = 960
_LEAST_CELL, _MOST_CELL = 12, 48
"""Pixels. Eighty objects fit the page; more make it scroll, and never shrink the writing."""

_LABEL_COLUMNS = 24
_LETTER_WIDTH = 0.62
"""Of the font's size: generous for a sans-serif face, which cannot be measured from here."""

_AXIS_TITLE = 26
_PAIRS_LISTED = 8


def confusion_matrix(evaluation: Evaluation) -> Element:
    """True names down, names said across. Only cells that are not empty are drawn."""
    names: list[str | None] = [*evaluation.objects, None]
    cell = min(max(_GRID // len(names), _LEAST_CELL), _MOST_CELL)
    font = min(13, cell - 2)
    widest = max(_columns(_label(name)) for name in names)
    margin = _AXIS_TITLE + round(widest * font * _LETTER_WIDTH) + 6
    starts = {name: margin + place * cell for place, name in enumerate(names)}
    length = cell * len(names)
    middle, side = margin + length / 2, margin + length + 1

    parts = [
        tag("text", "Said", x=middle, y=12, class_="axis"),
        tag("text", "True", transform=f"translate(12 {middle}) rotate(-90)", class_="axis"),
        tag("rect", x=margin, y=margin, width=length, height=length, class_="frame"),
    ]
    for start in list(starts.values())[1::2]:  # Stripes lead the eye from a cell to its names.
        parts.append(tag("rect", x=margin, y=start, width=length, height=cell, class_="stripe"))
        parts.append(tag("rect", x=start, y=margin, width=cell, height=length, class_="stripe"))
    for name, start in starts.items():
        centre, kind = start + cell / 2, "nothing" if name is None else "name"
        for place in (
            {"x": margin - 6, "y": centre, "text_anchor": "end"},
            {"transform": f"translate({centre} {margin - 6}) rotate(-90)"},
        ):
            parts.append(tag("text", _label(name), tag("title", name), class_=kind, **place))
    parts += _cells(evaluation, starts, cell, font)
    return tag(
        "svg",
        *parts,
        width=side,
        height=side,
        font_size=font,
        class_="matrix",
        role="img",
        aria_label="Confusion matrix",
    )


def most_confused(evaluation: Evaluation) -> Element | None:
    """The largest cells off the diagonal, in words."""
    pairs = sorted(
        (-count, true, said)
        for (true, said), count in evaluation.confusion.items()
        if true is not None and said is not None and true != said
    )
    items = [
        tag("li", named(true), " taken for ", named(said), f": {-count:,}")
        for count, true, said in pairs[:_PAIRS_LISTED]
    ]
    return tag("div", tag("h3", "Most confused"), tag("ol", *items)) if items else None


def _cells(
    evaluation: Evaluation, starts: dict[str | None, int], cell: int, font: int
) -> Iterator[Element]:
    rows: Counter[str | None] = Counter()
    for (true, _), count in evaluation.confusion.items():
        rows[true] += count
    for (true, said), count in evaluation.confusion.items():
        x, y, share = starts[said], starts[true], count / rows[true]
        size = min(font, round((cell - 1) / (len(str(count)) * _LETTER_WIDTH), 1))
        opacity = 0.25 + 0.75 * share
        yield tag(
            "g",
            tag("title", f"True: {true or 'nothing'}. Said: {said or 'nothing'}. {count:,}"),
            tag("rect", x=x + 0.5, y=y + 0.5, width=cell - 1, height=cell - 1, opacity=opacity),
            tag("text", str(count), x=x + cell / 2, y=y + cell / 2, font_size=size),
            class_="right" if true == said else "wrong",
        )


def _label(name: str | None) -> str:
    """Long names lose their middle, since those of one series differ at the end."""
    if name is None:
        return "nothing"
    label, kept = name, _LABEL_COLUMNS // 2
    while _columns(label) > _LABEL_COLUMNS:
        label, kept = f"{name[:kept]}…{name[-kept:]}", kept - 1
    return label


def _columns(text: str) -> int:
    return sum(2 if east_asian_width(letter) in "WF" else 1 for letter in text)
