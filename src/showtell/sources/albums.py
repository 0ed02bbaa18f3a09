"""The hidden list by which an album's links are told from all else in its folder."""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from showtell.core.errors import InputError
from showtell.core.files import write_whole

_LIST = ".showtell-album.json"


class AlbumLink(NamedTuple):
    """`inode` is the target's. `owners` stand for the objects whose photo it is."""

    target: str
    inode: int
    owners: list[str]


def own_links(folder: Path) -> dict[str, AlbumLink]:
    """By name, those that are still as we made them, and so can be deleted at no loss."""
    try:
        listed = json.loads((folder / _LIST).read_bytes())
        links = {
            name: AlbumLink(str(one["target"]), int(one["inode"]), list(map(str, one["owners"])))
            for name, one in listed.items()
        }
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        raise InputError(
            f"Could not read {folder / _LIST}, which lists the album's links. Nothing was changed. "
            "Choose another folder, or delete that file and the links."
        ) from None
    there = (path for path in folder.iterdir() if path.name in links)
    return {path.name: links[path.name] for path in there if _is_intact(path, links[path.name])}


def links_into(folder: Path, walked: Collection[str]) -> set[str]:
    """The names of its links to photos that a walk of those real paths meets anyway."""
    with suppress(InputError, OSError):
        links = own_links(folder) if walked else {}
        starts = tuple(os.path.join(one, "") for one in walked)  # noqa: PTH118
        return {name for name, link in links.items() if link.target.startswith(starts)}
    return set()


def save_links(folder: Path, links: Mapping[str, AlbumLink]) -> None:
    path = folder / _LIST
    content = json.dumps({name: links[name]._asdict() for name in sorted(links)}, indent=1).encode()
    if not links:
        path.unlink(missing_ok=True)
    elif not path.exists() or path.read_bytes() != content:
        write_whole(path, content)


def _is_intact(path: Path, link: AlbumLink) -> bool:
    """A hard link that has outlived its photo is the last copy, and no longer a link."""
    if path.is_symlink():
        return os.fspath(path.readlink()).removeprefix("\\\\?\\") == link.target
    status = path.stat()
    return status.st_ino == link.inode and status.st_nlink > 1
