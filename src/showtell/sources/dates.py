"""When a photo or a video file was made, wherever the device or program put that."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from PIL import Image, IptcImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from showtell.core.errors import InputError
from showtell.core.events import Clock
from showtell.sources.kinds import Kind
from showtell.sources.picture_files import DAMAGE, open_picture, quiet_pillow
from showtell.sources.takeout import takeout_date

_Reading: TypeAlias = Callable[[], datetime | None]
"""Looks in one place. Each may fail by itself, since one bad tag says nothing of the next."""
_FAILURES = (InputError, TypeError, KeyError, OverflowError, *DAMAGE)

_FIRST_PHOTOGRAPH = datetime(1826, 1, 1, tzinfo=UTC)
_UNSET_CLOCKS = [datetime(year, 1, 1, tzinfo=UTC) for year in (1904, 1970, 1980)]
"""Where a clock that was never set starts."""
_UNSET_FOR = timedelta(days=7)
"""Later dates of those years are more likely a scan's."""
_ZONES = timedelta(days=1)
"""How far another time zone can move a date."""
_CLOCK = re.compile(
    r" +(?P<hour>\d\d?)[:.] ?(?P<minute>\d\d?)(?:[:.] ?(?P<second>\d\d?))?(?P<words>[^\dZ]*)"
)
"""A time of day with no offset."""


def file_date(path: str, kind: Kind) -> tuple[datetime, Clock]:
    """The best time that the file or a sidecar states, else that at which it was last written."""
    file = Path(path)
    with suppress(*_FAILURES):
        for read in _photo_readings(file) if kind == "picture" else _video_readings(file):
            with suppress(*_FAILURES):
                # Without an offset, it is in this machine's time zone.
                if (stated := read()) and _is_credible(stated := stated.astimezone(UTC)):
                    return stated, "taken"
    return datetime.fromtimestamp(file.stat().st_mtime, UTC), "saved"


def _is_credible(date: datetime) -> bool:
    is_unset = any(-_ZONES < date - start < _UNSET_FOR for start in _UNSET_CLOCKS)
    return not is_unset and _FIRST_PHOTOGRAPH < date < datetime.now(UTC) + _ZONES


def _photo_readings(file: Path) -> Iterator[_Reading]:
    """When it was taken, then when it was digitised, then when it was last changed."""
    with open_picture(file) as image:
        tags, gps = _exif_tags(image)

        def exif(date: int, offset: int) -> datetime | None:
            return _parsed(tags[date], tags.get(offset, ""))

        def xmp(*names: str) -> Iterator[_Reading]:
            for packet in _xmp_packets(image, file):
                yield from (partial(_xmp_date, packet, name) for name in names)

        yield partial(exif, Base.DateTimeOriginal, Base.OffsetTimeOriginal)
        yield from xmp("exif:DateTimeOriginal", "photoshop:DateCreated")
        yield partial(_iptc_date, image)
        yield partial(takeout_date, file)
        yield partial(exif, Base.DateTimeDigitized, Base.OffsetTimeDigitized)
        yield from xmp("xmp:CreateDate", "xap:CreateDate", "exif:DateTimeDigitized")
        yield lambda: _parsed(image.info["Creation Time"])  # PNG's
        yield partial(_gps_date, gps)
        yield partial(exif, Base.DateTime, Base.OffsetTime)
        yield from xmp("xmp:ModifyDate")


def _video_readings(file: Path) -> Iterator[_Reading]:
    """`creation_time` comes late: trimming, sharing and exporting all set it anew."""
    from showtell.sources.video import open_container

    tags: dict[str, str] = {}
    with suppress(InputError), open_container(str(file)) as container:
        for part in *container.streams, container:
            tags |= {key.lower(): value for key, value in part.metadata.items()}
    yield lambda: _parsed(tags["com.apple.quicktime.creationdate"])
    yield partial(takeout_date, file)
    yield lambda: _parsed(tags["creation_time"])
    yield lambda: _parsed(tags["date"])


def _exif_tags(image: Image.Image) -> tuple[dict[int, Any], dict[int, Any]]:
    """The main ones and the GPS receiver's, as far as they can be read."""
    tags: dict[int, Any] = {}
    gps: dict[int, Any] = {}
    with suppress(*_FAILURES):
        if image.format == "PNG":  # Its tags may follow the pixels.
            image.load()
        with quiet_pillow():
            tags |= (exif := image.getexif())
            tags |= exif.get_ifd(IFD.Exif)
            gps |= exif.get_ifd(IFD.GPSInfo)
    return tags, gps


def _xmp_packets(image: Image.Image, file: Path) -> Iterator[str]:
    """A sidecar's, where an editor keeps its corrections, and then the picture's own."""
    for sidecar in Path(f"{file}.xmp"), file.with_suffix(".xmp"), file.with_suffix(".XMP"):
        with suppress(OSError):
            if sidecar.is_file():
                yield _text(sidecar.read_bytes())
    yield _text(image.info.get("xmp", ""))


def _xmp_date(packet: str, name: str) -> datetime | None:
    """Written as an attribute or as an element. Pillow's reader needs another package."""
    found = re.search(rf"""\b{name}(?:\s*=\s*["']|>)\s*([0-9][^"'<]*)""", packet)
    return _parsed(found[1]) if found else None


def _iptc_date(image: Any) -> datetime | None:
    records = IptcImagePlugin.getiptcinfo(image) or {}
    return _parsed(f"{_text(records[2, 55])}T{_text(records.get((2, 60), '00'))}")


def _gps_date(gps: Mapping[int, Any]) -> datetime | None:
    hours, minutes, seconds = map(int, gps[GPS.GPSTimeStamp])
    return _parsed(f"{_text(gps[GPS.GPSDateStamp])} {hours:02}:{minutes:02}:{seconds:02}Z")


def _parsed(value: object, offset: object = "") -> datetime:
    """From EXIF's form, ISO 8601 or an email's. A scan may state no time, day or month."""
    text = _text(value)
    if date := re.match(r"(\d{4})(?:[-:/.] ?(\d\d?))?(?:[-:/.] ?(\d\d?))?(?!\d)", text):
        month, day = (max(1, int(part or 1)) for part in date.groups()[1:])
        text = f"{date[1]}-{month:02}-{day:02}{_time_of_day(text[date.end() :])}"
    # An unknown offset is written as blanks round a colon, and follows only a time.
    for attempt in text + _text(offset) if ":" in text else text, text:
        with suppress(ValueError):
            return datetime.fromisoformat(attempt)
    return parsedate_to_datetime(text)


def _time_of_day(text: str) -> str:
    """As ISO 8601 has it. Phones leave out zeros, count midnight as 24, or add AM and PM."""
    if not (clock := _CLOCK.fullmatch(text)):
        return text.rstrip(" :")
    hour, minute, second = (int(clock[part] or 0) for part in ("hour", "minute", "second"))
    half = clock["words"].strip().lower()
    if half.startswith("p"):
        hour = hour % 12 + 12
    elif half.startswith("a"):
        hour %= 12
    return f"T{hour % 24:02}:{minute:02}:{min(second, 59):02}"


def _text(value: object) -> str:
    """As far as its first NUL. What follows was left in the field by something else."""
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return text.partition("\0")[0].strip()
