"""The commands that trade with other tools: ``import``, ``export`` and ``find --export``."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

import typer

import showtell
from showtell.cli import options
from showtell.cli.contradictions import offer_to_forget
from showtell.cli.query import Part, Query
from showtell.cli.terminal import ProgressBar, advise, complain, counted, say, say_table
from showtell.datasets.outcomes import DEFAULT_INTERVAL

Format = Annotated[
    Literal["coco", "yolo"] | None,
    typer.Option("--format", help="The layout of the exported data set. Default: coco."),
]
Unnamed = Annotated[
    bool, typer.Option("--unnamed", help="Also export discoveries that nobody has named.")
]


def import_path(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="PATH",
            readable=False,
            help="COCO, YOLO, Pascal VOC, CVAT or CSV labels, a folder with a subfolder of photos "
            "for each name, a folder of cut-outs, a zip of any of these, "
            "a Teachable Machine project, or another memory.",
        ),
    ],
    corrections: Annotated[
        bool,
        typer.Option(
            "--corrections",
            help="PATH is an export of this memory, mended by hand. Learn only what was changed.",
        ),
    ] = False,
    engine: options.Engine = None,
    memory_path: options.MemoryPath = None,
    model: options.ModelFolder = None,
    threads: options.Threads = None,
    device: options.Device = None,
) -> None:
    """Learn from labels, photos or another memory.

    Each name becomes an object, or adds to the one of that name. Views that the memory already
    has are not added again.
    """
    if corrections:
        with showtell.Memory(memory_path, engine=engine, model=model) as memory:
            _import_corrections(memory, path, own_memory=memory_path is not None)
        return
    with showtell.Memory(memory_path, engine=engine, model=model) as memory, ProgressBar() as bar:
        imported = memory.import_labels(path, progress=bar)
    if lessons := imported.lessons:
        which = f"lessons {lessons[0]} to {lessons[-1]}" if lessons[1:] else f"lesson {lessons[0]}"
        say(
            f"Learned {counted(len(imported.views), 'object')} from "
            f"{counted(imported.pictures, 'picture')} ({which})."
        )
        say_table(((name, counted(n, "view")) for name, n in imported.views.items()), "  ")
    if imported.known or not lessons:
        nothing = "" if lessons else "Nothing is new. "
        say(f"{nothing}The memory already had {counted(imported.known, 'view')} of it.")
    for reason in imported.refused:
        complain(reason)
    if imported.refused:
        raise typer.Exit(1)


def _import_corrections(memory: showtell.Memory, path: Path, own_memory: bool) -> None:
    with ProgressBar() as bar:
        mended = memory.import_corrections(path, progress=bar)
    compared = f"Compared {counted(mended.pictures, 'picture')} with the export."
    had = f"The memory already had {counted(mended.known, 'change')}."
    if mended.lesson is None:
        say(
            f"{compared} " + (f"Nothing is new. {had}" if mended.known else "No label was changed.")
        )
        return
    say(f"{compared} Learned from these labels (lesson {mended.lesson}):")
    counts = {
        "deleted": mended.deleted,
        "added": mended.added,
        "renamed": mended.renamed,
        "moved": mended.moved,
    }
    say_table(((kind, count) for kind, count in counts.items() if count), "  ")
    if mended.kept:
        left = counted(mended.kept, "untouched label")
        say(f"Took {left} as right, which the changes alone would have lost.")
    for name in mended.new:
        say(f'"{name}" is a new object.')
    if mended.known:
        say(had)
    where = ", with the same --memory" if own_memory else ""
    say(f"To take it back{where}: showtell correct --undo --lesson {mended.lesson}")
    offer_to_forget(memory, mended.contradicts, own_memory)


def export(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", readable=False, help="A new or empty folder.")
    ],
    format: Format = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Export only this object. May be given again."),
    ] = None,
    unnamed: Unnamed = False,
    memory_path: options.MemoryPath = None,
) -> None:
    """Write the memory's views as COCO or YOLO labels.

    To label a whole video for training something else, see find --export.
    """
    with showtell.Memory(memory_path) as memory, ProgressBar() as bar:
        exported = memory.export(folder, format or "coco", only=only, unnamed=unnamed, progress=bar)
    say(f"Exported {counted(exported.pictures, 'picture')} to {folder}.")
    say_table(((name, counted(views, "view")) for name, views in exported.views.items()), "  ")


Folder = Annotated[
    Path | None,
    typer.Option(
        "--export",
        metavar="FOLDER",
        readable=False,
        help="Write a data set to train on into this new or empty folder: pictures, labels, a "
        "split by time, and a list of doubtful frames.",
    ),
]
Interval = Annotated[
    float | None,
    typer.Option(
        "--interval",
        metavar="SECONDS",
        min=0,
        callback=options.check_finite,
        help=f"With --export: the least time between frames. Default: {DEFAULT_INTERVAL}.",
    ),
]


def check_usage(folder: Path | None, has_its_options: bool, has_other_outputs: bool) -> None:
    if folder is None and has_its_options:
        raise typer.BadParameter("--format, --interval and --unnamed go with --export.")
    if folder is not None and has_other_outputs:
        raise typer.BadParameter("--export cannot be used with --save, --events, --ray or --mqtt.")


def label(
    memory: showtell.Memory,
    parts: list[Part],
    query: Query,
    folder: Path,
    format: str | None,
    interval: float | None,
    unnamed: bool,
) -> None:
    """With ``--json`` or ``--csv``, stdout has each exported frame's labels and nothing else."""
    narrator = query.narrator(parts[0]) if query.as_json or query.as_csv else None
    with ProgressBar() as bar:
        labelled = memory.label(
            *(part.source for part in parts),
            folder=folder,
            format=format or "coco",
            interval=DEFAULT_INTERVAL if interval is None else interval,
            threshold=query.threshold,
            only=query.only,
            thorough=query.thorough,
            ignore=query.ignore,
            unnamed=unnamed,
            progress=bar,
        )
    frames = labelled.frames
    tell = advise if narrator else say
    tell(f"Labelled {len(frames):,} of {counted(labelled.frames_seen, 'frame')} in {folder}.")
    if narrator:
        for result in (*(frame.result for frame in frames), *labelled.unreadable):
            narrator.tell(result)
    else:
        boxes = Counter(found.name for frame in frames for found in frame.result.detections)
        say_table(((name, counted(boxes[name], "label")) for name in labelled.names), "  ")
    if doubtful := sum(bool(frame.doubts) for frame in frames):
        tell(f"Check {counted(doubtful, 'doubtful frame')}: {labelled.review}")
    for result in labelled.unreadable:
        complain(str(result.error))
    if labelled.unreadable:
        raise typer.Exit(1)
