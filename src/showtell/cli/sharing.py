"""``photos --link-to`` and ``--xmp``. What they did goes to stderr, apart from the list."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

import showtell
from showtell.cli.terminal import ProgressBar, advise, complain, counted

LinkTo = Annotated[
    Path | None,
    typer.Option(
        metavar="FOLDER", readable=False, help="Keep an album of links to them in this folder."
    ),
]
Xmp = Annotated[
    bool,
    typer.Option(
        "--xmp", help="Tag them in sidecars, for digiKam, Immich and Lightroom. No photo changes."
    ),
]


def share(
    memory: showtell.Memory, name: str, threshold: float, album: Path | None, xmp: bool
) -> None:
    if album:
        with ProgressBar() as bar:
            _tell_links(memory.link_photos(name, album, threshold=threshold, progress=bar), album)
    if xmp:
        with ProgressBar() as bar:
            tagged = memory.tag_photos(name, threshold=threshold, progress=bar)
        _tell_tags(tagged)


def took_back_forgotten(memory: showtell.Memory, name: str, album: Path | None, xmp: bool) -> bool:
    """Whether the name is no object's now, and objects that have gone had left links or tags."""
    if not (album or xmp):
        return False
    try:
        memory.library.owner_of(name)
    except showtell.UnknownObjectError:
        linked = memory.link_photos(None, album) if album else showtell.Linked(0, 0, 0)
        tagged = memory.tag_photos(None) if xmp else showtell.Tagged([], [])
        if not (linked.removed or tagged.changed or tagged.skipped):
            raise
        advise(f'No object is called "{name}" now, so only renames and forgetting were passed on.')
        if album:
            _tell_links(linked, album)
        if xmp:
            _tell_tags(tagged)
        return True
    return False


def _tell_links(linked: showtell.Linked, album: Path) -> None:
    counts = {"added": linked.added, "removed": linked.removed}
    news = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
    advise(f"{album} holds {counted(linked.links, 'link')}: {news or 'nothing new'}.")


def _tell_tags(tagged: showtell.Tagged) -> None:
    for sidecar in tagged.skipped:
        complain(sidecar.error)
    advise(f"Changed {counted(len(tagged.changed), 'sidecar')}.")
    if tagged.skipped:
        raise typer.Exit(1)
