"""One sidecar's tags, changed with all else kept, and nothing of the photo's own hidden.

Programs read only the first list of keywords that they meet, so one that we start must hold the
other lists' keywords too. Such copies are noted with a digest. As long as nobody has edited them,
they are made afresh each time, and they go when our last tag does.
"""

from __future__ import annotations

import hashlib
import os
import re
import stat
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from showtell.core.files import write_whole
from showtell.photos.xmp import packet as rdf
from showtell.photos.xmp.packet import Packet, PacketError
from showtell.photos.xmp.tags import (
    HIERARCHIES,
    REGIONS,
    SUBJECT,
    Tag,
    drop_emptied,
    keyword_paths,
    put_tags,
    take_tags,
)

_COPIES, _ALL = "showtell:Copies", "all"
"""Each entry is a digest and a property's name, or `_ALL` if we made the whole sidecar."""
_SHARED = (SUBJECT, *(one.name for one in HIERARCHIES), REGIONS)
"""The properties in which our tags lie among other people's."""
_NOT_COPIED = re.compile(r"(crs|darktable|xmpNote|showtell):.*|tiff:Orientation|xmp:Thumbnails")
"""These are true of one file's bytes, and would develop or turn a picture a second time."""
_MOST_BYTES = 1 << 26
"""Lightroom's masks make a few megabytes."""
_OURS = rdf.NAMESPACES["showtell"].encode()


def has_our_tags(path: Path) -> bool:
    with suppress(OSError, PacketError):
        return _OURS in _content_of(path).replace(b"\0", b"")
    return False


def retag(
    path: Path,
    change: Callable[[list[Tag]], list[Tag]],
    hidden: Callable[[], Sequence[Packet]],
    photo: Path | None,
) -> bool:
    """Returns whether the file was changed. Raises `OSError` or `PacketError`, if it was not.

    Args:
        change: from the tags that it has, to those that it should.
        hidden: the packets that other programs would read in its absence, the weightiest first.
    """
    exists = os.path.lexists(path)
    packet = Packet(_content_of(path)) if exists else Packet()
    before = rdf.canonical(packet.root)
    tags = change(taken := take_tags(packet))
    is_ours = _drop_copies(packet) or not exists
    drop_emptied(packet, taken, tags)
    if tags:
        _copy_and_tag(packet, tags, hidden(), is_ours)
    elif is_ours:
        path.unlink(missing_ok=True)
        return exists
    if rdf.canonical(packet.root) == before:
        return False
    write_whole(path, bytes(packet))
    if photo and not exists:  # It says who and what is in the photo, and perhaps where.
        with suppress(OSError):  # The disk has no permissions.
            path.chmod(path.stat().st_mode & (photo.stat().st_mode | stat.S_IRWXU))
    return True


def _content_of(path: Path) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode) or status.st_size > _MOST_BYTES:
        raise PacketError("it is not XMP")
    return path.read_bytes()


def _drop_copies(packet: Packet) -> bool:
    """Those that are as we left them. Returns whether that is all of a sidecar that we made."""
    noted = rdf.texts(packet.root, _COPIES)
    for one in rdf.properties(packet.root, _COPIES):
        rdf.remove(one)
    is_ours = _digest(packet, _ALL) in noted
    for one in rdf.properties(packet.root):
        name = rdf.name_of(one)
        if is_ours or (name in _SHARED and _digest(packet, name) in noted):
            rdf.remove(one)
    return is_ours


def _copy_and_tag(
    packet: Packet, tags: Sequence[Tag], hidden: Sequence[Packet], is_ours: bool
) -> None:
    root = packet.root
    started = [name for name in _SHARED if not rdf.properties(root, name)]
    for other in hidden:
        take_tags(other)
        _drop_copies(other)
    paths = list(dict.fromkeys(path for one in (packet, *hidden) for path in keyword_paths(one)))
    for one in HIERARCHIES:
        if one.name in started:
            rdf.add(root, one.name, list(dict.fromkeys(map(one.entry, paths))), one.kind)
    if SUBJECT in started:
        words = [word for other in hidden for word in rdf.texts(other.root, SUBJECT)]
        rdf.add(root, SUBJECT, list(dict.fromkeys([*words, *(path[-1] for path in paths)])))
    has_spots = any(tag.spots for tag in tags)
    for other in hidden:
        for copied in rdf.properties(other.root):
            name = rdf.name_of(copied)
            is_wanted = (
                not _NOT_COPIED.fullmatch(name) if is_ours else has_spots and name == REGIONS
            )
            if is_wanted and not rdf.properties(root, name):
                packet.adopt(copied)
    put_tags(packet, tags)
    bare = Packet(bytes(packet))  # As the next run will see it.
    take_tags(bare)
    names = [_ALL] if is_ours else [name for name in started if rdf.properties(bare.root, name)]
    if names:
        rdf.add(root, _COPIES, [_digest(bare, name) for name in names])


def _digest(packet: Packet, name: str) -> str:
    nodes = [packet.root] if name == _ALL else rdf.properties(packet.root, name)
    values = "".join(map(rdf.canonical, nodes))
    return f"{hashlib.sha256(values.encode()).hexdigest()[:12]} {name}"
