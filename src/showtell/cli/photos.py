"""The ``index`` and ``photos`` commands."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

import showtell
from showtell.cli import options, sharing
from showtell.cli.narration import clock, described
from showtell.cli.terminal import (
    ProgressBar,
    advise,
    counted,
    say,
    say_json,
    say_path,
    say_table,
    warn,
)


def index(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FOLDER]...",
            readable=False,
            help="Folders of photos and videos to add. Default: bring all up to date.",
        ),
    ] = None,
    remove: Annotated[
        bool, typer.Option("--remove", help="Take these folders out. No photo is touched.")
    ] = False,
    listed: Annotated[bool, typer.Option("--list", help="Print the indexed folders.")] = False,
    as_json: options.Json = False,
    ray: Annotated[
        str | None,
        typer.Option(
            "--ray",
            metavar="[ADDRESS]",
            help="Spread the files over this Ray cluster, or over one started on this machine.",
        ),
    ] = None,
    engine: options.Engine = None,
    memory_path: options.MemoryPath = None,
    model: options.ModelFolder = None,
    threads: options.Threads = None,
    device: options.Device = None,
) -> None:
    """Read folders of photos once, so that `photos` finds any object in seconds.

    It needs no lesson, and never writes among the photos. Stop it whenever you like: the next run
    reads only what is left, new or changed.
    """
    if (remove and not folders) or (listed and (folders or remove)):
        raise typer.BadParameter("--remove needs a folder, and --list takes none.")
    with ExitStack() as stack:
        memory = stack.enter_context(showtell.Memory(memory_path, engine=engine, model=model))
        if listed:
            return _list(memory.library.folders(), as_json)
        if remove:
            return _remove(memory.library, folders or [], as_json)
        spread = None
        if ray is not None:
            from showtell.cli.workers import spreading

            spread = stack.enter_context(spreading(ray, threads or 1))
        bar = stack.enter_context(ProgressBar())
        indexed = memory.index(*folders or (), spread=spread, progress=bar)
    _report(indexed, as_json)
    if indexed.unreadable:
        raise typer.Exit(1)


def _list(folders: list[showtell.IndexedFolder], as_json: bool) -> None:
    if as_json:
        for one in folders:
            say_json({"folder": one.path, "photos": one.photos, "away": one.is_away})
    elif folders:
        say_table(
            (one.path, counted(one.photos, "photo"), "not there now" if one.is_away else "")
            for one in folders
        )
    else:
        advise("No folder is indexed yet.")


def _remove(library: showtell.PhotoLibrary, folders: list[Path], as_json: bool) -> None:
    for folder in folders:
        removed = library.remove(folder)
        if as_json:
            say_json({"folder": str(folder), "removed": removed})
        else:
            say(f"Took {folder} out of the index, with {counted(removed, 'photo')}.")


def _report(indexed: showtell.Indexed, as_json: bool) -> None:
    if indexed.away:
        warn(
            f"Kept {counted(indexed.away, 'photo')} whose disk or folder is not there now. If that "
            "is gone for good, see `showtell index --list` and `--remove`."
        )
    if as_json:
        for file in indexed.unreadable:
            say_json({"source": file.source, "error": file.error})
        say_json(vars(indexed) | {"unreadable": len(indexed.unreadable)})
        return
    counts = {"read": indexed.read, "moved": indexed.moved, "removed": indexed.removed}
    counts["unreadable"] = len(indexed.unreadable)
    news = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
    say(f"The index holds {counted(indexed.photos, 'photo')}: {news or 'nothing new'}.")


def photos(
    name: options.Name,
    as_json: options.Json = False,
    paths: Annotated[
        bool, typer.Option("--paths", help="Print only each photo's path, for a pipe.")
    ] = False,
    null: Annotated[
        bool,
        typer.Option("--null", "-0", help="With --paths: end each with a NUL, for xargs -0."),
    ] = False,
    link_to: sharing.LinkTo = None,
    xmp: sharing.Xmp = False,
    threshold: options.Threshold = showtell.DEFAULT_THRESHOLD,
    engine: options.Engine = None,
    memory_path: options.MemoryPath = None,
    model: options.ModelFolder = None,
    threads: options.Threads = None,
    device: options.Device = None,
) -> None:
    """List the indexed photos that show an object, roughly the surest first.

    Each is searched as by `find`, and printed at once. Asking again takes no time.
    """
    if as_json and paths:
        raise typer.BadParameter("--paths cannot be used with --json.")
    if null and not paths:
        raise typer.BadParameter("--null goes with --paths.")
    found: list[showtell.Photo] = []
    with showtell.Memory(memory_path, engine=engine, model=model) as memory:
        if sharing.took_back_forgotten(memory, name, link_to, xmp):
            return
        with ProgressBar() as bar:
            for photo in memory.photos(name, threshold=threshold, progress=bar):
                found.append(photo)
                if as_json:
                    say_json(_record(photo))
                elif paths:
                    say_path(photo.source, null)
                else:
                    when = f"  at {clock(photo.time)}" if photo.is_video else ""
                    say(f"{photo.score:.2f}  {photo.source}{when}")
        if not (as_json or paths):
            advise(f'Found "{name}" in {counted(len(found), "photo")}.')
        sharing.share(memory, name, threshold, link_to, xmp)


def _record(photo: showtell.Photo) -> dict[str, object]:
    return {
        "source": photo.source,
        "frame": photo.frame,
        "time": round(photo.time, 3),
        "detections": [described(found, masks=False) for found in photo.detections],
        "size": photo.size,
    }
