"""A logged file is dated by what its device or its archive wrote, wherever that is."""

import json
import os
import struct
from datetime import UTC, datetime

import av
import pytest
from PIL import Image, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from showtell.sources.dates import file_date
from showtell.sources.kinds import source_kind
from testbed.clips import card

SAVED = datetime(2024, 1, 1, tzinfo=UTC)
TAKEN = datetime(2007, 2, 19, 8, tzinfo=UTC)
LOCAL = datetime(2007, 2, 19, 10).astimezone()
STATED, ZEROS, LATER = "2007:02:19 10:00:00", "0000:00:00 00:00:00", "2020:01:01 00:00:00"


def date_of(path):
    os.utime(path, (SAVED.timestamp(),) * 2)
    date, clock = file_date(str(path), source_kind(path))
    assert (clock == "saved") == (date == SAVED)
    return date


def photo(path, gps=None, settings=None, **tags):
    exif = Image.Exif()
    exif[IFD.Exif] = {Base[name]: value for name, value in tags.items()}
    if gps:
        exif[IFD.GPSInfo] = gps
    Image.fromarray(card()).save(path, exif=exif.tobytes(), **settings or {})
    return path


def video(path, **tags):
    with av.open(str(path), "w", container_options={"movflags": "use_metadata_tags"}) as file:
        file.metadata.update(tags)
        stream = file.add_stream("mpeg4", 10, width=96, height=64)
        file.mux(stream.encode(av.VideoFrame.from_ndarray(card(), format="rgb24")))
        file.mux(stream.encode())
    return path


def takeout(path, date=TAKEN):
    times = {"creationTime": SAVED, "photoTakenTime": date}
    path.write_text(
        json.dumps({k: {"timestamp": f"{v.timestamp():.0f}"} for k, v in times.items()})
    )


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize(
    ("tags", "date"),
    [
        ({"DateTimeOriginal": STATED, "DateTimeDigitized": LATER}, LOCAL),
        ({"DateTimeOriginal": ZEROS, "DateTimeDigitized": STATED}, LOCAL),
        ({"DateTimeOriginal": "    :  :     :  :  ", "DateTime": STATED}, LOCAL),
        ({"DateTimeOriginal": "1980:01:01 00:04:10", "DateTimeDigitized": STATED}, LOCAL),
        ({"DateTimeDigitized": STATED, "OffsetTimeDigitized": "+02:00", "DateTime": LATER}, TAKEN),
        ({"DateTime": STATED, "OffsetTime": "+02:00"}, TAKEN),
        ({"DateTimeOriginal": "2007/02/19 10:00:00"}, LOCAL),
        ({"DateTimeOriginal": "2007:2:19 10:0:0", "DateTime": LATER}, LOCAL),
        ({"DateTimeOriginal": "2007: 2:19 10.00.00\n", "DateTime": LATER}, LOCAL),
        ({"DateTimeOriginal": f"{STATED}\0left over", "DateTime": LATER}, LOCAL),
        ({"DateTimeOriginal": "2007:02:19 24:10:00"}, datetime(2007, 2, 19, 0, 10).astimezone()),
        ({"DateTimeOriginal": "2007:02:19 12:10:00 AM"}, datetime(2007, 2, 19, 0, 10).astimezone()),
        (
            {"DateTimeOriginal": "2007:02:19 3:10:00p.m."},
            datetime(2007, 2, 19, 15, 10).astimezone(),
        ),
        ({"DateTimeOriginal": "2007:02:19 08:00:00Z"}, TAKEN),
        ({"DateTimeOriginal": "1987:06:03 10:00:00"}, datetime(1987, 6, 3, 10).astimezone()),
        ({"DateTimeOriginal": "1955:00:00 00:00:00"}, datetime(1955, 1, 1).astimezone()),
        ({"DateTimeOriginal": "1970:06:03   :  :  "}, datetime(1970, 6, 3).astimezone()),
        ({"DateTimeOriginal": "1904:01:01 00:00:00", "DateTimeDigitized": ZEROS}, SAVED),
        ({"gps": {GPS.GPSDateStamp: "2007:02:19", GPS.GPSTimeStamp: (8.0, 0.0, 0.0)}}, TAKEN),
    ],
)
def test_photo_has_the_best_of_its_exif_dates(tmp_path, suffix, tags, date):
    assert date_of(photo(tmp_path / f"a{suffix}", **tags)) == date


@pytest.mark.parametrize("place", ["a.jpg", "a.webp", "a.xmp", "a.jpg.xmp"])
@pytest.mark.parametrize(
    ("packet", "date"),
    [
        (b'<a xmp:CreateDate="2007-02-19T10:00:00+02:00" xmp:ModifyDate="2020-01-01"/>', TAKEN),
        (b"<exif:DateTimeOriginal>2007-02-19T10:00</exif:DateTimeOriginal>", LOCAL),
        (
            b"<a xmp:CreateDate='2020-01-01' photoshop:DateCreated='1962-07'/>",
            datetime(1962, 7, 1).astimezone(),
        ),
    ],
)
def test_photo_has_its_xmp_date(tmp_path, place, packet, date):
    if place.endswith(".xmp"):
        (tmp_path / place).write_bytes(packet)
        assert date_of(photo(tmp_path / "a.jpg")) == date
    else:
        assert date_of(photo(tmp_path / place, settings={"xmp": packet})) == date


def test_photo_has_its_iptc_date(tmp_path):
    records = b"\x1c\x02\x37\0\x0820070219\x1c\x02\x3c\0\x0b100000+0200"
    block = b"Photoshop 3.0\08BIM\4\4\0\0" + struct.pack(">I", len(records)) + records
    segment = b"\xff\xed" + struct.pack(">H", len(block) + 2) + block
    assert date_of(photo(tmp_path / "a.jpg", settings={"extra": segment})) == TAKEN


def test_screenshot_has_its_creation_time(tmp_path):
    chunks = PngImagePlugin.PngInfo()
    chunks.add_text("Creation Time", "Mon, 19 Feb 2007 10:00:00 +0200")
    assert date_of(photo(tmp_path / "a.png", settings={"pnginfo": chunks})) == TAKEN


def test_iphone_clip_has_the_time_it_was_filmed_not_that_of_its_export(tmp_path):
    apple = {"com.apple.quicktime.creationdate": "2007-02-19T10:00:00+0200"}
    assert (
        date_of(video(tmp_path / "a.mov", creation_time="2020-01-01T00:00:00Z", **apple)) == TAKEN
    )


LONG = "Screenshot_20070219-100000_An app with a long name"


@pytest.mark.parametrize(
    ("name", "sidecar", "anothers"),
    [
        ("a.jpg", "a.jpg.json", "a.jpg(1).json"),
        ("a.jpg", "a.json", "a.png.json"),
        ("a.jpg", "a.jpg.supplemental-metadata.json", "a.json"),
        ("a(1).jpg", "a.jpg(1).json", "a.jpg.json"),
        ("a(1).jpg", "a(1).jpg.json", "a.jpg.json"),
        ("a(1).jpg", "a.jpg.supplemental-metadata(1).json", "a.jpg.supplemental-metadata.json"),
        ("a-edited.jpg", "a.jpg.supplemental-metadata.json", "b.jpg.json"),
        ("a-edited.jpg", "a-edited.jpg.json", "a.jpg.json"),
        ("a(1)-edited.jpg", "a.jpg(1).json", "a.jpg.json"),
        ("a-bearbeitet(2).jpg", "a.jpg(2).json", "a.jpg.json"),
        (f"{LONG[:30]}.jpg", f"{LONG[:30]}.jpg.supplementa.json", "metadata.json"),
        (f"{LONG[:41]}.jpg", f"{LONG[:41]}.jpg..json", "metadata.json"),
        (f"{LONG[:44]}.jpg", f"{LONG[:44]}.j.json", "metadata.json"),
        (f"{LONG[:47]}(1).jpg", f"{LONG[:46]}(1).json", f"{LONG[:46]}.json"),
        ("a.mp4", "a.mp4.supplemental-metadata.json", "a.jpg.json"),
        ("live.mp4", "live.HEIC.supplemental-metadata.json", "live.PNG.json"),
        ("live.mp4", "live.jpg.json", "live.jpg(1).json"),
        ("live(1).mp4", "live.HEIC.supplemental-metadata(1).json", "live.HEIC.json"),
        (f"{LONG[:30]}.mp4", f"{LONG[:30]}.HEIC.supplement.json", "metadata.json"),
    ],
)
def test_takeout_file_has_the_date_in_its_own_json(tmp_path, name, sidecar, anothers):
    takeout(tmp_path / sidecar)
    takeout(tmp_path / anothers, datetime(2015, 1, 1, tzinfo=UTC))
    assert date_of((video if name.endswith(".mp4") else photo)(tmp_path / name)) == TAKEN


@pytest.mark.parametrize("content", ["", "[]", '{"shapes": []}', '{"photoTakenTime": null}'])
def test_json_of_another_kind_does_not_hide_the_photos_own_date(tmp_path, content):
    (tmp_path / "a.json").write_text(content)
    assert date_of(photo(tmp_path / "a.jpg", DateTimeDigitized=STATED)) == LOCAL
