"""The ``discover`` command."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

import showtell
from showtell.cli import options
from showtell.cli.narration import JsonNarrator
from showtell.cli.query import open_saver
from showtell.cli.signals import deferred_ctrl_c
from showtell.cli.terminal import ProgressBar, advise, complain, counted, say, say_table


def discover(
    given: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            show_default=False,
            help="A video, a folder of pictures, a ROS bag, a camera number or a stream address. "
            "Default: camera 0.",
        ),
    ] = options.CAMERA,
    save: Annotated[
        Path | None,
        typer.Option(
            metavar="TARGET",
            readable=False,
            help="Draw the boxes into this video or folder. Asks before replacing a file.",
        ),
    ] = None,
    stages: options.Stages = False,
    seconds: Annotated[
        float | None,
        typer.Option(
            metavar="N",
            min=1,
            callback=options.check_finite,
            help="Watch a camera or stream for this long. Default: until Ctrl-C.",
        ),
    ] = None,
    topic: options.Topic = None,
    as_json: options.Json = False,
    yes: options.Yes = False,
    engine: options.Engine = None,
    memory_path: options.MemoryPath = None,
    model: options.ModelFolder = None,
    threads: options.Threads = None,
    device: options.Device = None,
) -> None:
    """Find the things in a video with no help, and keep them as thing-1, thing-2, ...

    Give them names with `rename`, and clear the rest with `forget --unnamed`. Objects that it knows
    are reported by their names. On a camera or stream it learns as it goes, and Ctrl-C keeps what
    it has.
    """
    options.check_stages(stages, save)
    source = options.source(given, topic)
    with ExitStack() as stack:
        memory = stack.enter_context(showtell.Memory(memory_path, engine=engine, model=model))
        listeners: list[Callable[[showtell.Result], None]] = []
        if saver := stack.enter_context(open_saver(save, [source], yes, stages)) if save else None:
            saver.begin(source)
            listeners.append(saver.add)
        if as_json:
            listeners.append(JsonNarrator().tell)

        def tell(result: showtell.Result) -> None:
            for listener in listeners:
                listener(result)

        is_live = showtell.source_kind(source) in options.LIVE_KINDS
        if is_live:
            advise(
                "Ctrl-C finishes the stretch in hand and keeps what was found; "
                "a second one stops at once."
            )
        with ProgressBar() as bar:
            found = memory.discover(
                source,
                seconds=seconds,
                until=stack.enter_context(deferred_ctrl_c()) if is_live else None,
                on_result=tell if listeners else None,
                progress=bar,
            )
        for error in found.unreadable:
            complain(error)
        _summarise(found, advise if as_json else say, with_table=not as_json)
    if found.unreadable:
        raise typer.Exit(1)


def _summarise(found: showtell.Discovered, tell: Callable[[str], None], with_table: bool) -> None:
    searched = f"{found.source} ({counted(found.frames, 'frame')} searched)"
    if not found.things:
        tell(f"Found no things in {searched}. Nothing was saved.")
        return
    new = [thing for thing in found.things if thing.new]
    known = len(found.things) - len(new)
    also = f", and recognised {known}," if known else ""
    tell(f"Found {counted(len(new), 'new thing') if new else 'nothing new'}{also} in {searched}.")
    if with_table:
        rows = [
            (thing.name, "new" if thing.new else "known", thing.frames, thing.views)
            for thing in found.things
        ]
        say_table([("Name", "", "Frames", "Views"), *rows], "  ")
    if found.sheet:
        tell(f"See them: {found.sheet}")
    if new:
        advise(f'Name one with: showtell rename {new[0].name} "NAME"')
        advise("Clear the rest with: showtell forget --unnamed")
