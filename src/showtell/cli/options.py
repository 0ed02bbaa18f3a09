"""The arguments and options that several commands share."""

import math
import os
import re
from collections.abc import Callable
from functools import wraps
from itertools import chain, count
from pathlib import Path
from typing import Annotated

import typer

import showtell
from showtell.cli import terminal

CAMERA = "0"
LIVE_KINDS = ("camera", "stream")

Source = str | showtell.Bag

WRONG_USAGE = 2
LOGIN_REFUSED = 3
"""An exit status of its own, so that a service manager can be told not to try again."""


def refusing_addresses(command: Callable[..., None]) -> Callable[..., None]:
    """An address in place of a path would put its password into the name of a file."""

    @wraps(command)
    def checked(**given: object) -> None:
        for value in given.values():
            if isinstance(value, Path) and re.match(r"(rtsp|rtmp|http|mqtt)s?:/", value.as_posix()):
                raise typer.BadParameter(f"{value} is an address. Give a path.")
        command(**given)

    return checked


def exit_status(error: showtell.ShowtellError) -> int:
    return LOGIN_REFUSED if isinstance(error, showtell.LoginError) else 1


def check_engine(name: str | None) -> str | None:
    if name is not None and name not in showtell.ENGINES:
        raise typer.BadParameter(f"{name!r} is not one of: {', '.join(showtell.ENGINES)}.")
    return name


def check_finite(number: float | None) -> float | None:
    """Typer's ranges let "nan" through."""
    if number is not None and not math.isfinite(number):
        raise typer.BadParameter(f"{number} is not a number.")
    return number


def apply_threads(most: int | None) -> int | None:
    """As the option is parsed, so that a command need do nothing with it."""
    if most is not None:
        showtell.limit_threads(most)
    return most


def apply_device(name: str | None) -> str | None:
    try:
        showtell.use_device(name or "cpu")
    except showtell.InputError as error:
        raise typer.BadParameter(str(error)) from error
    return name


def check_stages(stages: bool, save: Path | None) -> None:
    if stages and not save:
        raise typer.BadParameter("--stages goes with --save, which says where to draw them.")


def unused_path(stem: str, suffix: str) -> Path:
    """a.jpg, or else a-2.jpg, a-3.jpg and so on."""
    names = chain([stem + suffix], (f"{stem}-{number}{suffix}" for number in count(2)))
    return Path(next(name for name in names if not os.path.lexists(name)))


def from_environment(text: str) -> str:
    """For ``env:NAME``, that variable's value, which no process list or shell history shows."""
    if not text.startswith("env:"):
        return text
    if not (value := os.environ.get(name := text.removeprefix("env:"))):
        # Anything else may be the secret itself, as after env:$CAMERA.
        name = name if re.fullmatch(r"[A-Za-z_]\w*", name) else "named after env:"
        raise typer.BadParameter(f"the environment variable {name} is empty or not set.")
    terminal.keep_secret([value])
    return value


def source(text: str, topic: str | None) -> Source:
    """What a SOURCE argument and ``--topic`` stand for."""
    text = from_environment(text)
    return text if topic is None else showtell.Bag(text, topic)


Only = Annotated[
    list[str] | None,
    typer.Option("--only", metavar="NAME", help="Report only this object. May be given again."),
]
Threshold = Annotated[
    float,
    typer.Option(
        "--threshold",
        metavar="SCORE",
        min=0,
        max=1,
        callback=check_finite,
        help="The lowest score to report; 0 gives the best guess.",
    ),
]
Linger = Annotated[
    float,
    typer.Option(
        "--linger",
        metavar="SECONDS",
        min=0,
        callback=check_finite,
        help="How long a thing's place must be seen empty before it has left.",
    ),
]
KeyFrameRate = Annotated[
    float,
    typer.Option(
        metavar="PER_SECOND", help="Full searches of moving footage. Fewer spare the processor."
    ),
]
Recursive = Annotated[
    bool, typer.Option("--recursive", "-r", help="Search the folders inside a folder too.")
]
Topic = Annotated[
    str | None,
    typer.Option(
        "--topic", metavar="TOPIC", help="Of a ROS bag with several cameras: the one to read."
    ),
]
Stages = Annotated[
    bool,
    typer.Option(
        "--stages", help="With --save: also draw the saliency map, its blobs and their boxes."
    ),
]
Name = Annotated[str, typer.Argument(metavar="NAME", help="The object's name.")]
MemoryPath = Annotated[
    Path | None,
    typer.Option(
        "--memory",
        metavar="FILE",
        readable=False,
        help="The memory to use. Default: SHOWTELL_MEMORY, else one in your data folder.",
    ),
]
ModelFolder = Annotated[
    Path | None,
    typer.Option(
        "--model",
        metavar="FOLDER",
        readable=False,
        help="Read the networks from this folder. Default: SHOWTELL_MODEL, else download once.",
    ),
]
Engine = Annotated[
    str | None,
    typer.Option(
        "--engine",
        metavar="NAME",
        callback=check_engine,
        help=f"Use this engine instead of the memory's own: {', '.join(showtell.ENGINES)}.",
    ),
]
Threads = Annotated[
    int | None,
    typer.Option(
        "--threads",
        metavar="N",
        min=1,
        callback=apply_threads,
        help="Compute on at most this many cores. Default: all.",
    ),
]
Device = Annotated[
    str | None,
    typer.Option(
        "--device",
        metavar="NAME",
        callback=apply_device,
        help="Run the network on cpu (the default), cuda, directml or coreml.",
    ),
]
Json = Annotated[
    bool, typer.Option("--json", help="Print JSON lines, and nothing else, on stdout.")
]
Csv = Annotated[
    bool, typer.Option("--csv", help="Print a table that is safe to open in a spreadsheet.")
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
