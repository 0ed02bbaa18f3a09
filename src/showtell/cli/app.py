"""The ``showtell`` program: its commands, and how it ends."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

import showtell
from showtell.cli import (
    correct,
    datasets,
    demo,
    discover,
    evaluate,
    find,
    history,
    integrations,
    objects,
    options,
    photos,
    review,
    serve,
    signals,
    teach,
    terminal,
)


def _examples(*commands: str) -> str:
    # A line holding only \b keeps Typer from rewrapping the paragraph.
    return "Examples:\n\n\b\n" + "\n".join(f"  showtell {command}" for command in commands)


class _Program(TyperGroup):
    """Typer prints usage errors itself, and they quote the user's words."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        terminal.keep_secret(args)
        with _masked_errors():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with _masked_errors():
            return super().invoke(ctx)


@contextmanager
def _masked_errors() -> Iterator[None]:
    try:
        yield
    except typer.TyperException as error:
        error.message = terminal.without_secrets(error.message)
        raise


app = typer.Typer(
    cls=_Program,
    add_completion=False,
    no_args_is_help=True,
    # Plain help and errors: they never read a user's text as markup, and can be copied whole.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=_examples("demo", "serve", 'teach "blue mug"', "find kitchen.jpg --save found.jpg"),
)


def _print_version(asked: bool) -> None:
    if asked:
        terminal.say(f"showtell {showtell.__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Show a camera a thing, tell it the name, and it finds that very thing from then on."""


def _add(
    name: str,
    command: Callable[..., None],
    *examples: str,
    cls: type[TyperCommand] | None = None,
) -> None:
    epilog = _examples(*(f"{name} {words}".strip() for words in examples))
    app.command(name, cls=cls, epilog=epilog)(options.refusing_addresses(command))


_add(
    "teach",
    teach.teach,
    '"blue mug"',
    '"blue mug" wave.mp4',
    "keys photos/of-keys",
    "stapler desk.jpg --box 410,220,690,380",
    "--listen this-is-a-red-ball.mp4",
)
_add(
    "find",
    find.find,
    "",
    "kitchen.jpg --save found.jpg",
    "hallway.mp4 --only keys --save found.mp4",
    "lounge.jpg --ignore 430,5,630,135",
    "photos/ --json",
    "hallway.mp4 --csv > found.csv",
    "walk.mp4 --export dataset --format yolo",
    "env:CAMERA --mqtt mqtt://homeassistant.local/hall --zone table=0,300,640,480",
    "rtsp://camera.local/live --events",
    "env:CAMERA --log --place hallway --zone table=0,300,640,480",
    "desk.jpg --depth desk.png --intrinsics 570,570,320,240",
    "archive/ --recursive --json --ray",
    cls=find.FindCommand,
)
_add("index", photos.index, "~/Pictures", "", "--list", "--remove /mnt/old", cls=find.FindCommand)
_add("photos", photos.photos, "Tabby", "Tabby --json", "Tabby --link-to album", "Tabby --xmp")
_add("where", history.where, "keys", "keys --save keys.jpg", "keys --json")
_add(
    "history", history.history, "", "keys --since 2h", "--since today --csv", "--clear", "--keep 7"
)
_add(
    "correct",
    correct.correct,
    'kitchen.jpg --point 320,240 --not "blue mug"',
    'kitchen.jpg --point 320,240 --not "blue mug" --is "red mug"',
    "kitchen.jpg --box 410,220,470,260 --missed keys",
    "--undo",
)
_add(
    "review",
    review.review,
    "photos/",
    "photos/ --recursive --only keys --sheet",
    "hallway.mp4 --limit 10",
    "0 --seconds 60 --json",
)
_add(
    "discover",
    discover.discover,
    "walk.mp4",
    "walk.mp4 --save found.mp4",
    "0 --seconds 60",
)
_add("list", objects.list_objects, "", "--json")
_add("show", objects.show, '"blue mug"', '"blue mug" --lesson 3 --views')
_add("rename", objects.rename, 'mug "blue mug"')
_add(
    "forget",
    objects.forget,
    '"blue mug"',
    '"blue mug" --lesson 3 --yes',
    '"blue mug" --view 17',
    "--unnamed",
)
_add("engine", objects.engine, "", "cooccurrence")
_add(
    "import",
    datasets.import_path,
    "dataset/annotations.json",
    "dataset/data.yaml",
    "photos-by-name/",
    "project.tm",
    "kitchen.db",
)
_add("export", datasets.export, "views/", "views/ --format yolo --only keys")
_add(
    "evaluate",
    evaluate.evaluate,
    "test/truth.json",
    "test/truth.json --threshold 0.4 --report kitchen.html",
    "test/truth.json --given-boxes --json --no-report",
)
_add(
    "ros",
    integrations.ros,
    "--topic /camera/image_raw",
    "--topic /camera/image_raw/compressed --only keys",
    "--topic /camera/camera/color/image_raw --depth /camera/camera/depth/image_rect_raw",
    "--topic image_raw -- --ros-args -r __ns:=/arm",
)
_add(
    "serve",
    serve.serve,
    "",
    "0 --host 0.0.0.0",
    "--config home.yaml",
    "--host 0.0.0.0 --cert cert.pem --key key.pem",
    cls=serve.ServeCommand,
)
_add("demo", demo.demo, "", "--save demo.png")


def main() -> None:
    """Run the command on ``sys.argv``. Typer deals with wrong usage, Ctrl-C and a closed pipe."""
    terminal.set_up()
    signals.end_as_on_ctrl_c()
    try:
        app(prog_name="showtell")
    except showtell.ShowtellError as error:
        terminal.complain(str(error))
        sys.exit(options.exit_status(error))
    except MemoryError:
        terminal.complain(
            "There is not enough memory. Close other programs, or use smaller inputs."
        )
        sys.exit(1)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        terminal.complain(f"{where}{error.strerror or error}.")
        sys.exit(1)
