"""Sidecars say what was found, as ExifTool reads them, and cost nobody anything of their own."""

import json
import os
import subprocess

import numpy as np
import pytest
from PIL import Image

from showtell import Memory
from testbed.clips import write_photo, write_video
from testbed.colours import BLUE, RED, picture
from testbed.servers import require

LISTS = "Subject", "TagsList", "HierarchicalSubject"
YELLOW = 255, 255, 0  # Unlike everything.
RDF = 'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"'
DC = 'xmlns:dc="http://purl.org/dc/elements/1.1/"'
MWG = (
    'xmlns:m="http://www.metadataworkinggroup.com/schemas/regions/" '
    'xmlns:a="http://ns.adobe.com/xmp/sType/Area#"'
)
CRS = 'xmlns:crs="http://ns.adobe.com/camera-raw-settings/1.0/"'


def exiftool(*words):
    program = require("exiftool", "apt-get install libimage-exiftool-perl")
    return subprocess.run([program, *map(str, words)], capture_output=True, check=True).stdout


def read(*files):
    tags = json.loads(exiftool("-json", "-struct", "-n", "-XMP:all", "-Warning", "-Error", *files))
    for one in tags:
        assert not one.keys() & {"Warning", "Error"}, one
        del one["SourceFile"]
        one.pop("XMPToolkit", None)
    return tags if files[1:] else tags[0]


def edit(file, *tags):
    exiftool("-overwrite_original", *tags, file)


def region_names(tags):
    return [region["Name"] for region in tags["RegionInfo"]["RegionList"]]


def packet(*descriptions):
    inside = f"<rdf:RDF {RDF}>{''.join(descriptions)}</rdf:RDF>"
    return f'<x:xmpmeta xmlns:x="adobe:ns:meta/">{inside}</x:xmpmeta>'


def shown(path, orientation=1, right=YELLOW):
    return write_photo(path, picture(RED, right), orientation)


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def folder(memory, tmp_path):
    memory.teach("Tabby", picture(RED))
    (folder := tmp_path / "photos").mkdir()
    return folder


def tag(memory, folder, name="Tabby"):
    memory.index(folder)
    return memory.tag_photos(name)


def test_hit_gets_a_keyword_in_each_programs_list_and_nothing_else_is_touched(memory, folder):
    photo = shown(folder / "a.jpg")
    photo.chmod(0o400)
    write_photo(folder / "b.jpg", picture(BLUE, YELLOW))
    before = photo.read_bytes(), photo.stat().st_mtime_ns
    sidecar = folder / "a.jpg.xmp"
    assert tag(memory, folder).changed == [str(sidecar)]
    tags = read(sidecar)
    assert [tags[name] for name in LISTS] == [["Tabby"], ["showtell/Tabby"], ["showtell|Tabby"]]
    assert names_in(folder) == ["a.jpg", "a.jpg.xmp", "b.jpg"]
    assert (photo.read_bytes(), photo.stat().st_mtime_ns) == before
    assert sidecar.stat().st_mode & 0o777 == 0o600

    edit(sidecar, "-XMPToolkit=Another")  # Saves it in another form and order.
    written = sidecar.stat()
    assert tag(memory, folder).changed == []
    assert (sidecar.stat().st_ino, sidecar.stat().st_mtime) == (written.st_ino, written.st_mtime)
    memory.forget("Tabby")
    memory.tag_photos(None)
    assert names_in(folder) == ["a.jpg", "b.jpg"]


def test_region_lies_on_the_thing_in_the_picture_as_it_is_stored(memory, folder):
    names = [f"{turn}.{suffix}" for turn in range(1, 9) for suffix in ("png", "tif", "heic")]
    for name in names:
        shown(folder / name, int(name[0]))
    tag(memory, folder)
    for name, tags in zip(names, read(*(folder / f"{name}.xmp" for name in names)), strict=True):
        stored = np.asarray(Image.open(folder / f"{name[0]}.png"))
        rows, columns = np.nonzero((stored == RED).all(axis=2))
        size, (region,) = (
            tags["RegionInfo"]["AppliedToDimensions"],
            tags["RegionInfo"]["RegionList"],
        )
        assert (size["H"], size["W"], region["Name"]) == (*stored.shape[:2], "Tabby"), name
        area = np.multiply([region["Area"][key] for key in "XYWH"], [size["W"], size["H"]] * 2)
        true = columns.mean() + 0.5, rows.mean() + 0.5, np.ptp(columns) + 1, np.ptp(rows) + 1
        assert area == pytest.approx(true, abs=0.01), name


def test_new_sidecar_hides_nothing_that_the_photo_says_now_or_later(memory, folder):
    photo, sidecar = shown(folder / "a.jpg"), folder / "a.jpg.xmp"
    face = "{RegionList=[{Name=Ann,Type=Face,Area={X=0.7,Y=0.5,W=0.1,H=0.1}}]}"
    edit(
        photo,
        *("-XMP:Subject=Rome", "-XMP:Subject=Tabby", "-HierarchicalSubject=Places|Rome"),
        *("-XMP:Rating=4", f"-RegionInfo={face}", "-IPTC:City=Roma", "-EXIF:Artist=Zoë"),
        *("-EXIF:DateTimeOriginal=1987:06:03 10:00:00", "-XMP:CreateDate=2020:01:01"),
        *("-EXIF:UserComment=Café", "-XMP-crs:Exposure2012=1", "-IPTC:Caption-Abstract=A nap"),
    )
    edit(shown(folder / "b.jpg"), "-IPTC:Keywords=old", "-IPTC:Keywords=a/b")
    edit(shown(folder / "c.jpg"), "-XPKeywords=one;two")
    tag(memory, folder)
    tags, iptc, windows = read(sidecar, folder / "b.jpg.xmp", folder / "c.jpg.xmp")
    assert tags["TagsList"] == ["Places/Rome", "Tabby", "showtell/Tabby"]
    assert (tags["Subject"], region_names(tags)) == (["Rome", "Tabby"], ["Ann", "Tabby"])
    assert (tags["Rating"], tags["City"], tags["Creator"]) == (4, "Roma", ["Zoë"])
    assert (tags["Description"], tags["UserComment"]) == ("A nap", "Café")
    assert not tags.keys() & {"CreateDate", "Exposure2012"}
    assert iptc["HierarchicalSubject"] == ["old", "a/b", "showtell|Tabby"]
    assert windows["TagsList"] == ["one", "two", "showtell/Tabby"]

    edit(photo, "-XMP:Subject+=later", "-XMP:Rating=5")
    tag(memory, folder)
    assert ("later" in (tags := read(sidecar))["TagsList"], tags["Rating"]) == (True, 5)

    edit(sidecar, "-XMP:Label=Red")  # Now it is a person's.
    memory.forget("Tabby")
    memory.tag_photos(None)
    tags = read(sidecar)
    assert (tags["Subject"], region_names(tags)) == (["Rome", "Tabby", "later"], ["Ann"])
    assert (tags["Label"], tags["Rating"]) == ("Red", 5)
    assert "showtell" not in str(tags)


FORMS = {
    "attributes": packet(
        f'<rdf:Description rdf:about="" {DC} {CRS} crs:Look="a&#xA;&quot;b" crs:Exposure2012="+1">'
        "<dc:subject><rdf:Bag><rdf:li>Tabby</rdf:li><rdf:li>Ann</rdf:li></rdf:Bag></dc:subject>"
        "</rdf:Description>"
    ).encode(),
    "descriptions": (
        '\ufeff<?xml version="1.0"?><!-- mine -->'
        + packet(
            f'<rdf:Description rdf:about="uuid:1" {MWG}><m:Regions><rdf:Description><m:RegionList>'
            '<rdf:Bag><rdf:li><rdf:Description m:Name="Ann"><m:Area a:x="0.1" a:y="0.2"/>'
            "</rdf:Description></rdf:li></rdf:Bag></m:RegionList><m:AppliedToDimensions "
            'xmlns:d="http://ns.adobe.com/xap/1.0/sType/Dimensions#" d:w="64" d:h="48"/>'
            "</rdf:Description></m:Regions></rdf:Description>",
            f'<rdf:Description rdf:about="uuid:1" {DC}><dc:subject><rdf:Seq>'
            "<rdf:li>Ann</rdf:li></rdf:Seq></dc:subject></rdf:Description>",
        )
        + "\0\0"
    ).encode(),
    "plain": f"<rdf:RDF {RDF}><rdf:Description {DC} dc:subject='Ann'/></rdf:RDF>".encode(),
    "utf-16": (
        '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>'
        + packet(f"<rdf:Description {DC}><dc:subject>Ann</dc:subject></rdf:Description>")
        + '<?xpacket end="w"?>'
    ).encode("utf-16-le"),
}


def test_existing_sidecar_keeps_all_else_and_its_mode_in_any_form_of_rdf(memory, folder):
    files = [folder / f"{form}{'.jpg' * (number % 2)}.xmp" for number, form in enumerate(FORMS)]
    for file, (form, content) in zip(files, FORMS.items(), strict=True):
        shown(folder / f"{form}.jpg")
        file.write_bytes(content)
        file.chmod(0o640)
    originals = read(*files)
    assert tag(memory, folder).changed == sorted(map(str, files))
    for tags, original in zip(read(*files), originals, strict=True):
        assert {"Ann", "showtell/Tabby"} <= set(tags["TagsList"])
        assert (sorted(tags["Subject"]), region_names(tags)[-1]) == (["Ann", "Tabby"], "Tabby")
        assert all(
            tags[key] == original[key] for key in original.keys() - {"Subject", "RegionInfo"}
        )
    assert tag(memory, folder).changed == []
    memory.forget("Tabby")
    memory.tag_photos(None)
    for plain in originals[2:]:
        plain["Subject"] = [plain["Subject"]]
    assert read(*files) == originals
    assert {file.stat().st_mode & 0o777 for file in files} == {0o640}
    assert b"<!-- mine -->" in files[1].read_bytes()


def test_no_and_rename_change_only_our_own_tags(memory, folder):
    memory.teach("Rex", picture(BLUE))
    shown(folder / "a.png", right=BLUE)
    tag(memory, folder)
    tag(memory, folder, "Rex")
    edit(sidecar := folder / "a.png.xmp", "-TagsList+=Pets/Tabby")
    memory.rename("Rex", "Max")
    (photo,) = memory.photos("Tabby")
    memory.library.answer("Tabby", {photo.id: False})
    memory.tag_photos("Tabby")
    tags = read(sidecar)
    assert (tags["Subject"], tags["TagsList"]) == (["Tabby", "Max"], ["Pets/Tabby", "showtell/Max"])
    assert (tags["HierarchicalSubject"], region_names(tags)) == (["showtell|Max"], ["Max"])
    memory.forget("Max")
    memory.tag_photos(None)
    assert read(sidecar) == {"Subject": ["Tabby"], "TagsList": ["Pets/Tabby"]}


def test_another_memorys_tags_stay(memory, folder, tmp_path):
    shown(folder / "a.png")
    tag(memory, folder)
    with Memory(tmp_path / "other.db") as other:
        other.teach("Tabby", picture(RED))
        tag(other, folder)
        memory.forget("Tabby")
        memory.tag_photos(None)
        tags = read(folder / "a.png.xmp")
        assert (tags["Subject"], region_names(tags)) == (["Tabby"], ["Tabby"])
        other.forget("Tabby")
        other.tag_photos(None)
    assert names_in(folder) == ["a.png"]


def test_name_stays_text_and_one_keyword(memory, folder):
    memory.rename("Tabby", name := 'A/B|<c> & "d", ]]> 猫')
    shown(folder / "a.png")
    tag(memory, folder, name)
    tags = read(folder / "a.png.xmp")
    assert (tags["Subject"], region_names(tags)) == ([name], [name])
    assert tags["TagsList"][0].count("/") == tags["HierarchicalSubject"][0].count("|") == 1
    assert tag(memory, folder, name).changed == []


def test_raw_twin_and_video_get_keywords_where_their_programs_look(memory, folder):
    develop = f'<rdf:Description {CRS} {DC} crs:Exposure2012="+1" dc:subject="Ann"/>'
    (folder / "a.xmp").write_text(packet(develop))
    for stem in "ab":
        shown(folder / f"{stem}.jpg")
        (folder / f"{stem}.CR2").write_text("raw" + packet(develop.replace("Ann", "Bob")))
    write_video(folder / "b.mp4", [picture(RED, YELLOW)] * 5)
    edit(folder / "b.mp4", "-XMP:Subject=clip")
    tag(memory, folder)
    names = "a.xmp", "a.jpg.xmp", "b.xmp", "b.jpg.xmp", "b.mp4.xmp"
    tags = read(*(folder / name for name in names))
    assert [one["Subject"][0] for one in tags] == ["Ann", "Ann", "Bob", "Tabby", "clip"]
    assert all("showtell/Tabby" in one["TagsList"] for one in tags)
    assert ["RegionInfo" in one for one in tags] == [False, True, False, True, False]
    assert ["Exposure2012" in one for one in tags] == [True, False, False, False, False]
    assert tag(memory, folder).changed == []


@pytest.mark.parametrize(
    "content",
    [
        b"",
        FORMS["attributes"][:-9],
        b"<svg/>",
        b'<!DOCTYPE a [<!ENTITY b "c">]>' + FORMS["plain"],
        packet("<a>" * 2000 + "</a>" * 2000).encode(),
    ],
    ids=["empty", "cut", "other", "entities", "deep"],
)
def test_damaged_sidecar_is_named_and_left_alone_while_the_rest_go_on(memory, folder, content):
    shown(folder / "a.png")
    shown(folder / "b.png")
    (sidecar := folder / "a.png.xmp").write_bytes(content)
    tagged = tag(memory, folder)
    assert tagged.changed == [str(folder / "b.png.xmp")]
    assert [str(sidecar) in one.error for one in tagged.skipped] == [True]
    assert sidecar.read_bytes() == content


def test_full_disk_costs_no_sidecar(memory, folder, monkeypatch):
    shown(folder / "a.png")
    (sidecar := folder / "a.png.xmp").write_bytes(FORMS["plain"])
    memory.index(folder)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in memory.tag_photos("Tabby").skipped[0].error
    assert (sidecar.read_bytes(), len(names_in(folder))) == (FORMS["plain"], 2)
