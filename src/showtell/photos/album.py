"""An album: a folder of links to one or more objects' photos, among whatever else lies there."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from pathlib import Path

from showtell.core.errors import InputError
from showtell.photos.outcomes import Linked, Photo
from showtell.sources.albums import AlbumLink, own_links, save_links

_LONGEST_NAME = 255
"""Bytes, on nearly every file system."""


def update_album(
    folder: Path, owner: str, photos: Sequence[Photo], is_kept: Callable[[str], bool]
) -> Linked:
    """Link that object's photos and no others. A link keeps its name for as long as it stays."""
    try:
        if not (photos or os.path.lexists(folder)):
            return Linked(0, 0, 0)
        folder.mkdir(parents=True, exist_ok=True)
        return _update(folder, owner, photos, is_kept)
    except OSError as error:
        why = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"Could not make an album in {folder}: {why}.") from None


def _update(
    folder: Path, owner: str, photos: Sequence[Photo], is_kept: Callable[[str], bool]
) -> Linked:
    wanted = {photo.source for photo in photos}
    links, gone = {}, []
    for name, link in own_links(folder).items():
        owners = [one for one in link.owners if one != owner and is_kept(one)]
        owners += [owner] if link.target in wanted else []
        if owners:
            links[name] = link._replace(owners=sorted(owners))
        else:
            gone.append(name)
    for name in gone:
        (folder / name).unlink()
    taken, new = {_folded(one.name) for one in folder.iterdir()}, {}
    for target in sorted(wanted - {link.target for link in links.values()}):
        source = Path(target)
        if source.exists() and not source.parent.samefile(folder):
            name = next(one for one in _names_for(source) if _folded(one) not in taken)
            taken.add(_folded(name))
            new[name] = AlbumLink(target, source.stat().st_ino, [owner])
    save_links(folder, links | new)  # First, so that a kill leaves no link that is not known.
    for name, link in new.items():
        _make_link(folder / name, link.target)
    return Linked(len(links) + len(new), len(new), len(gone))


def _names_for(photo: Path) -> Iterator[str]:
    yield photo.name
    for number in count(2):
        stem, end = photo.stem, f"-{number}{photo.suffix}"
        while len(os.fsencode(stem + end)) > _LONGEST_NAME:
            stem = stem[:-1]
        yield stem + end


def _folded(name: str) -> str:
    """As the disks of macOS and Windows compare names, to which an album may be copied."""
    return unicodedata.normalize("NFC", name).casefold()


def _make_link(path: Path, target: str) -> None:
    try:
        path.symlink_to(target)
    except FileExistsError:
        raise
    except OSError:  # Windows allows them only in developer mode, and some shares not at all.
        try:
            path.hardlink_to(target)
        except OSError as error:
            raise InputError(
                f"Could not make a link in {path.parent}: {error.strerror}. Memory cards and some "
                "network drives cannot hold any. Choose a folder on another disk, or copy the "
                "files that --paths lists."
            ) from None
