"""The ``evaluate`` command."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

import showtell
from showtell.cli import options
from showtell.cli.terminal import ProgressBar, advise, complain, counted, say, say_json, say_table

_REPORT = "showtell-report"


def evaluate(
    truth: Annotated[
        Path,
        typer.Argument(
            metavar="TRUTH", readable=False, help="A COCO label file, or the folder that holds it."
        ),
    ],
    report: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            readable=False,
            help=f"Where the HTML report goes. Default: {_REPORT}.html, or the next free name.",
        ),
    ] = None,
    no_report: Annotated[bool, typer.Option("--no-report", help="Write no report.")] = False,
    given_boxes: Annotated[
        bool, typer.Option("--given-boxes", help="Only name the true boxes, and report accuracy.")
    ] = False,
    threshold: Annotated[
        float | None,
        typer.Option(
            metavar="SCORE",
            min=0,
            max=1,
            callback=options.check_finite,
            help="The lowest score that counts. "
            f"Default: {showtell.DEFAULT_THRESHOLD}, or 0 with --given-boxes.",
        ),
    ] = None,
    as_json: options.Json = False,
    engine: options.Engine = None,
    memory_path: options.MemoryPath = None,
    model: options.ModelFolder = None,
    threads: options.Threads = None,
    device: options.Device = None,
) -> None:
    """Measure how well it does on labelled pictures.

    Prints precision, recall and F1 for each object, and writes a report with a confusion matrix, a
    precision-recall curve and the worst mistakes as pictures.
    """
    if no_report and report:
        raise typer.BadParameter("Give --report or --no-report, not both.")
    if not no_report:
        report = report or options.unused_path(_REPORT, ".html")
    with showtell.Memory(memory_path, engine=engine, model=model) as memory, ProgressBar() as bar:
        evaluation = memory.evaluate(
            truth, threshold=threshold, given_boxes=given_boxes, report=report, progress=bar
        )
    for picture in evaluation.unreadable:
        complain(picture.error)
        if as_json:
            say_json({"source": picture.source, "error": picture.error})
    if as_json:
        say_json(_record(evaluation) | {"report": str(report) if report else None})
    else:
        _tell(evaluation)
    if report:
        advise(f"Saved {report}")
    if evaluation.unreadable:
        raise typer.Exit(1)


def _tell(evaluation: showtell.Evaluation) -> None:
    total = evaluation.total
    unread = f" ({len(evaluation.unreadable):,} more not read)" if evaluation.unreadable else ""
    say(
        f"{counted(evaluation.pictures, 'picture')}{unread}, "
        f"engine {evaluation.engine}, threshold {evaluation.threshold:g}"
    )
    if evaluation.seconds_per_picture is None:
        return
    rows = [
        (name, each.true, each.hits, each.false, each.precision, each.recall, each.f1)
        for name, each in [*evaluation.objects.items(), ("All", total)]
    ]
    say()
    say_table([("Object", "True", "Hits", "False", "Precision", "Recall", "F1"), *rows])
    say()
    if evaluation.accuracy is not None:
        headline = ("Accuracy", f"{evaluation.accuracy:.2f} ({total.hits:,} of {total.true:,})")
    else:
        headline = ("False finds", f"{evaluation.false_per_picture:.2f} per picture")
    ap, ap50 = evaluation.ap, evaluation.ap50
    coco = [] if ap is None else [("COCO AP", f"{ap:.3f}, AP50 {ap50:.3f}")]
    causes = [f"{cause} {number:,}" for cause, number in evaluation.causes.items() if number]
    time = f"{evaluation.seconds_per_picture * 1000:,.0f} ms per picture"
    say_table([headline, *coco, ("Time", time), ("Mistakes", ", ".join(causes) or "none")])


def _record(evaluation: showtell.Evaluation) -> dict[str, object]:
    return {
        "truth": evaluation.truth,
        "engine": evaluation.engine,
        "threshold": evaluation.threshold,
        "given_boxes": evaluation.given_boxes,
        "pictures": evaluation.pictures,
        "unreadable": len(evaluation.unreadable),
        **_figures(evaluation.total),
        "accuracy": evaluation.accuracy,
        "ap": evaluation.ap,
        "ap50": evaluation.ap50,
        "name_f1": evaluation.names.f1,
        "top1": evaluation.top1,
        "false_per_picture": evaluation.false_per_picture,
        "seconds_per_picture": evaluation.seconds_per_picture,
        "causes": evaluation.causes,
        "objects": [{"name": name, **_figures(each)} for name, each in evaluation.objects.items()],
        "confusion": [
            {"true": true, "said": said, "count": number}
            for (true, said), number in evaluation.confusion.items()
        ],
    }


def _figures(counts: showtell.Counts) -> dict[str, float | None]:
    keys = ("hits", "false", "misses", "precision", "recall", "f1")
    return {key: getattr(counts, key) for key in keys}
