import subprocess
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from showtell.core.errors import InputError
from showtell.core.frame import Frame, Unreadable
from showtell.sources import kinds
from showtell.sources.folders import parts_of
from showtell.sources.kinds import classify, source_kind, source_label
from showtell.sources.opener import open_source
from testbed.clips import card, cut, frames_of, is_card, noise, write_photo, write_video

SOURCES = {
    "picture file": ("picture", lambda folder, web: write_photo(folder / "a.jpg", card())),
    "array": ("picture", lambda folder, web: card()),
    "pillow image": ("picture", lambda folder, web: Image.fromarray(card())),
    "folder": ("folder", lambda folder, web: write_photo(folder / "a.jpg", card()).parent),
    "paths": ("folder", lambda folder, web: [write_photo(folder / "a.jpg", card())]),
    "video": ("video", lambda folder, web: write_video(folder / "a.mp4", [card()] * 3)),
    "stacked arrays": ("frames", lambda folder, web: np.stack([card()] * 3)),
    "generator": ("frames", lambda folder, web: (Frame.of(card()) for _ in range(3))),
    "camera": ("camera", lambda folder, web: 0),
    "mjpeg": ("stream", lambda folder, web: f"http://{web.host}/live"),
}


@pytest.mark.parametrize("name", SOURCES)
def test_every_source_gives_upright_contiguous_rgb_in_order(name, tmp_path, web, webcam):
    kind, make = SOURCES[name]
    source = make(tmp_path, web)
    assert source_kind(source) == kind
    with open_source(source) as opened:
        assert (opened.kind, opened.label) == (kind, source_label(source))
        frames = list(islice(opened, 3))
    assert len(frames) == (opened.count or 3)
    for frame in frames:
        assert (frame.size, frame.pixels.dtype) == ((96, 64), np.uint8)
        assert frame.pixels.flags.c_contiguous and frame.pixels.flags.writeable
        assert is_card(frame.pixels)
        assert frame.source
    assert [frame.index for frame in frames] == sorted({frame.index for frame in frames})
    assert [frame.time for frame in frames] == sorted(frame.time for frame in frames)


def test_folder_is_read_in_natural_order_whatever_the_case_and_without_clutter(tmp_path):
    for name in ("f10.png", "F2.JPG", "f1.png", "inner.jpg/f0.png"):
        write_photo(tmp_path / name, card())
    for name in (".DS_Store", "._f1.png", "Thumbs.db", "notes.txt", "scan.pdf", "clip.mpg"):
        (tmp_path / name).write_bytes(b"clutter")
    expected = [tmp_path / name for name in ("f1.png", "F2.JPG", "f10.png")]
    assert [Path(frame.source) for frame in frames_of(tmp_path)] == expected
    assert classify(tmp_path).files() == expected


def test_one_bad_file_in_a_folder_does_not_stop_the_rest(tmp_path):
    bad = cut(write_photo(tmp_path / "1.jpg", noise(1)[0]))
    write_photo(tmp_path / "2.jpg", card())
    first, second = frames_of(tmp_path)
    assert isinstance(first, Unreadable) and first.source == str(bad) and "cut off" in first.error
    assert is_card(second.pixels)


@pytest.mark.parametrize(
    ("name", "advice"), [("notes.txt", ".jpg"), ("a.MOV", "videos by name"), ("in/a.jpg", "inside")]
)
def test_folder_without_pictures_says_what_to_give_instead(tmp_path, name, advice):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).touch()
    with pytest.raises(InputError, match=f"holds no pictures.*{advice}"):
        open_source(tmp_path)


@pytest.mark.parametrize("name", ["12:30:01.mp4", "my clip ü 杯.MOV", "100%d.mp4", "-", "0"])
def test_video_opens_whatever_it_is_called(tmp_path, monkeypatch, name):
    if ":" in name and sys.platform == "win32":
        pytest.skip("Windows allows no colon in a name")
    write_video(tmp_path / "a.mp4", [card()] * 2).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert [frame.source for frame in frames_of(name)] == [name, name]


def test_picture_without_a_suffix_is_known_by_its_content(tmp_path):
    path = write_photo(tmp_path / "a.jpg", card(), 6).rename(tmp_path / "download")
    assert source_kind(path) == "picture"
    assert is_card(frames_of(path)[0].pixels)


def test_number_as_text_is_a_camera(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert (source_kind("1"), source_label("1")) == ("camera", "camera 1")
    assert classify("1").files() == []


@pytest.mark.parametrize(
    "source", ["gone.mp4", "gone", "", "x" * 5000, "a\0b", None, 1.5, True, b""]
)
def test_unusable_source_gets_a_message(tmp_path, monkeypatch, source):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError):
        open_source(source)


@pytest.mark.parametrize("suffix", [".gif", ".webp", ".png"])
def test_animation_is_a_video_with_its_own_delays(tmp_path, suffix):
    first, *rest = (Image.new("RGB", (32, 24), (level, 0, 0)) for level in (0, 100, 200))
    path = tmp_path / f"a{suffix}"
    first.save(path, save_all=True, append_images=rest, duration=[50, 200, 100], loop=0)
    frames = frames_of(path)
    assert source_kind(path) == "video"
    assert [(frame.index, frame.time) for frame in frames] == [(0, 0), (1, 0.05), (2, 0.25)]
    assert [int(frame.pixels[0, 0, 0]) for frame in frames] == pytest.approx([0, 100, 200], abs=4)
    first.save(path)
    assert source_kind(path) == "picture"


def test_cut_off_gif_keeps_its_whole_frames_and_warns(tmp_path, caplog):
    first, *rest = map(Image.fromarray, noise(5))
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest)
    assert len(frames_of(cut(tmp_path / "a.gif"))) == 2
    assert "cut off" in caplog.text


def test_naming_a_source_loads_no_heavy_library():
    program = (
        "import sys, showtell.finding.destinations, showtell.sources.kinds as kinds;"
        "kinds.source_kind('a.mp4'), kinds.source_label(0);"
        "print(*{'av', 'cv2', 'numpy', 'PIL'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""


def test_file_is_asked_what_it_is_only_once_in_a_search(memory, tmp_path, monkeypatch):
    asked, ask = [], kinds._kind_of_path
    monkeypatch.setattr(kinds, "_kind_of_path", lambda path: asked.append(path) or ask(path))
    clip = write_video(tmp_path / "a.mp4", noise(2))
    assert len(list(memory.watch(clip))) == 2
    assert asked == [str(clip)]


def test_classified_address_does_not_show_its_password():
    assert "secret" not in repr(classify("rtsp://me:secret@camera.local/live"))


def test_folder_of_folders_is_told_of_recursion_only_where_that_is_offered(memory, tmp_path):
    write_photo(tmp_path / "all" / "inner" / "a.jpg", card())
    with pytest.raises(InputError, match="add --recursive"):
        list(memory.watch(tmp_path / "all"))
    with pytest.raises(InputError, match=r"Give the folders inside it by name, such as .*inner"):
        parts_of(classify(tmp_path / "all"))
