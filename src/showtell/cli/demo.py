"""The ``demo`` command."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

import showtell
from showtell.cli import options
from showtell.cli.narration import PictureNarrator
from showtell.cli.terminal import ProgressBar, confirm, counted, say

SUFFIXES = (".jpg", ".jpeg", ".png")


def demo(
    save: Annotated[
        Path | None,
        typer.Option(
            metavar="PICTURE",
            dir_okay=False,
            readable=False,
            help="Where to write the picture. Default: a new file, showtell-demo.jpg.",
        ),
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Replace PICTURE without asking.")
    ] = False,
    model: options.ModelFolder = None,
) -> None:
    """See it work, with no camera.

    Renders three things being waved, teaches them to a scratch memory and finds them in another
    room. Your own memory is not touched.
    """
    target = save or options.unused_path("showtell-demo", ".jpg")
    if target.suffix.lower() not in SUFFIXES:
        raise typer.BadParameter(f"it must end in {' or '.join(SUFFIXES)}.", param_hint="--save")
    if target.exists():
        confirm(f"{target} exists. Replace it?", yes)
    target.parent.mkdir(parents=True, exist_ok=True)

    from showtell.demo import poster, scenes
    from showtell.demo.things import CAN, DUCK, MUG

    with (
        TemporaryDirectory(prefix="showtell-demo-") as scratch,
        showtell.Memory(Path(scratch, "demo.db"), model=model) as memory,
    ):
        lessons = {}
        for thing in MUG, DUCK, CAN:
            clip = scenes.write_clip(Path(scratch, f"{thing.name}.mp4"), scenes.wave(thing))
            with ProgressBar() as bar:
                lessons[thing.name] = memory.prepare(clip, progress=bar)
                taught = memory.save(thing.name, lessons[thing.name], progress=bar)
            say(f'Learned "{taught.name}" from a rendered clip: {counted(taught.views, "view")}.')
        scene = showtell.Frame.of(scenes.shelf().pixels)
        found = memory.find(scene)
    heading = "Another room, with a second duck and a cactus that it was never shown:"
    PictureNarrator().tell(showtell.Result(heading, 0, 0, found))
    picture = showtell.Frame.of(poster.compose(lessons, scene, found))
    with showtell.DrawingSaver(target, [picture], replace=True) as saver:
        saver.begin(picture)
        saver.add(showtell.Result("", 0, 0, [], picture))
    say(f"See the picture: {target}")
