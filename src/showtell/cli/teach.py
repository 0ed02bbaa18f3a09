"""The ``teach`` command."""

import os
from typing import Annotated

import typer

import showtell
from showtell.cli import hints, options
from showtell.cli.terminal import ProgressBar, advise, counted, say, say_json, warn

COUNTDOWN_SECONDS = 3


def teach(
    name: Annotated[
        str,
        typer.Argument(metavar="NAME", help="What to call it. Left out with --listen."),
    ],
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SOURCE",
            help="A video, one or more photos, a folder of them, a ROS bag, a camera number or a "
            "stream address. Default: camera 0.",
        ),
    ] = None,
    box: Annotated[
        str | None,
        typer.Option(
            metavar="X0,Y0,X1,Y1",
            help="A box round the thing meant, in pixels of the first frame or photo.",
        ),
    ] = None,
    point: Annotated[
        list[str] | None,
        typer.Option(metavar="X,Y", help="A point on the thing meant, likewise. May be repeated."),
    ] = None,
    not_point: hints.NotPoints = None,
    seconds: Annotated[
        float,
        typer.Option(
            metavar="N",
            min=0.5,
            callback=options.check_finite,
            help="How long to record from a camera or stream.",
        ),
    ] = 5,
    topic: options.Topic = None,
    listen: Annotated[
        bool,
        typer.Option(
            "--listen",
            help='Take the name from the clip\'s own sound, such as "This is a red ball".',
        ),
    ] = False,
    as_json: options.Json = False,
    engine: options.Engine = None,
    memory_path: options.MemoryPath = None,
    model: options.ModelFolder = None,
    threads: options.Threads = None,
    device: options.Device = None,
) -> None:
    """Learn a thing from a wave, a walk-around or photos.

    Wave it in front of a still camera, or move the camera round it. Teaching a known name again
    adds views.
    """
    where = hints.where(box, point, not_point)
    source: str | list[str] | showtell.Bag
    if listen:
        source, name = name, _name_said_in(name, sources)
    else:
        source = _lesson_source(name, sources or [], topic)
    with showtell.Memory(memory_path, engine=engine, model=model) as memory, ProgressBar() as bar:
        taught = memory.teach(
            name,
            source,
            **where,
            seconds=seconds,
            countdown=COUNTDOWN_SECONDS,
            progress=bar,
        )
    _report(taught, as_json)


def _lesson_source(name: str, sources: list[str], topic: str | None) -> options.Source | list[str]:
    """The one source, or the list of photos. Catches a name left out, or left unquoted."""
    if not sources:
        if showtell.source_kind(name) == "stream" or _is_footage(name):
            raise typer.BadParameter(
                f"{showtell.source_label(name)!r} looks like a SOURCE, and NAME comes first. "
                f"To teach that name from the camera, add {options.CAMERA}."
            )
        return options.source(options.CAMERA, topic)
    if len(sources) == 1:
        return options.source(sources[0], topic)
    for source in sources:
        if showtell.source_kind(source) != "picture":
            raise typer.BadParameter(
                f"{showtell.source_label(source)!r} is not a photo, and only photos can share a "
                "lesson. Put quotes round a NAME that has spaces."
            )
    return sources


def _name_said_in(clip: str, others: list[str] | None) -> str:
    if others or showtell.source_kind(clip) != "video":
        raise typer.BadParameter("--listen takes one video file, and no NAME.")
    heard = showtell.listen(clip)
    if heard.name is None:
        what = f'only "{heard.text}"' if heard.text else "no speech"
        raise showtell.InputError(
            f"Heard {what} at the start of {showtell.source_label(clip)}. Nothing was saved. "
            'Say "This is a ..." as you film, or give a NAME in place of --listen.'
        )
    advise(f'Heard "{heard.text}"')
    return heard.name


def _is_footage(name: str) -> bool:
    # Unlike Path.is_file, this does not raise on text that no file could be called.
    return "." in name and os.path.isfile(name)  # noqa: PTH113


def _report(taught: showtell.Taught, as_json: bool) -> None:
    if as_json:
        say_json(
            {
                "name": taught.name,
                "lesson": taught.lesson,
                "kind": taught.kind,
                "views": taught.views,
                "total_views": taught.total_views,
                "resembles": list(taught.resembles),
                "sheet": taught.sheet and str(taught.sheet),
            }
        )
    else:
        in_all = f", {taught.total_views} in all" if taught.total_views > taught.views else ""
        views = counted(taught.views, "view") + in_all
        say(f'Learned "{taught.name}": {views} (lesson {taught.lesson}, {taught.kind}).')
        if taught.sheet:
            say(f"See what it cut out: {taught.sheet}")
    if taught.resembles:
        others = " and ".join(f'"{name}"' for name in taught.resembles)
        warn(
            f'"{taught.name}" looks like {others}, so they may be confused. '
            "If they are one thing, merge them with: showtell rename OLD NEW"
        )
