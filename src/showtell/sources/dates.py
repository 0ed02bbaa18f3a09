"""When a photo or a video file was made."""

from __future__ import annotations

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from PIL import ExifTags

from showtell.core.errors import InputError
from showtell.core.events import Clock
from showtell.sources.kinds import source_kind
from showtell.sources.pictures import DAMAGE, exif_of, open_picture

_EARLIEST = datetime(1990, 1, 1, tzinfo=UTC)
"""A camera whose clock was never set says 1904, 1970 or 1980."""
_AHEAD = timedelta(days=1)
"""How far into the future another time zone can put a true date."""


def file_date(path: str) -> tuple[datetime, Clock]:
    """The time that the file states, else that at which it was last written."""
    with suppress(InputError, TypeError, OverflowError, *DAMAGE):
        stated = _exif_date(path) if source_kind(path) == "picture" else _video_date(path)
        if _EARLIEST < stated < datetime.now(UTC) + _AHEAD:
            return stated.astimezone(UTC), "taken"
    return datetime.fromtimestamp(Path(path).stat().st_mtime, UTC), "saved"


def _exif_date(path: str) -> datetime:
    """Without an offset, it is in this machine's time zone."""
    with open_picture(path) as image:
        exif = exif_of(image)
        tags = dict(exif) | exif.get_ifd(ExifTags.IFD.Exif)
    base = ExifTags.Base
    date, offset = base.DateTimeOriginal, base.OffsetTimeOriginal
    if date not in tags:
        date, offset = base.DateTime, base.OffsetTime
    text, zone = (str(tags.get(tag, "")).strip("\0 ") for tag in (date, offset))
    text = text.replace(":", "-", 2) if text[4:5] == ":" else text
    with suppress(ValueError):  # An unknown offset is written as blanks round a colon.
        return datetime.fromisoformat(text + zone).astimezone()
    return datetime.fromisoformat(text).astimezone()


def _video_date(path: str) -> datetime:
    from showtell.sources.video import open_container

    with open_container(path) as container:
        return datetime.fromisoformat(container.metadata.get("creation_time", "")).astimezone()
