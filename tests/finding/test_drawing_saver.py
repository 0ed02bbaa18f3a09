import sys
from pathlib import Path

import av
import pytest

from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.errors import InputError
from showtell.core.frame import Frame, Unreadable
from showtell.drawing.boxes import colour_of
from showtell.finding.drawing_saver import DrawingSaver
from showtell.finding.result import Result
from showtell.sources.pictures import read_picture
from testbed.clips import card, frames_of, is_card, write_photo, write_video

MUG = Detection("mug", 0.9, Box(0, 0, 96, 64))


def result_of(frame, *detections):
    if isinstance(frame, Unreadable):
        return Result(frame.source, 0, 0, [], error=frame.error)
    return Result(frame.source, frame.index, frame.time, list(detections), frame)


def save(target, sources, *detections, **how):
    with DrawingSaver(target, sources, **how) as saver:
        for source in sources:
            saver.begin(source)
            for frame in frames_of(source):
                saver.add(result_of(frame, *detections))
    return saver.written


@pytest.mark.parametrize("suffix", [".png", ".JPG", ".webp", ".tif", ".bmp"])
def test_one_picture_is_saved_upright_with_its_boxes(tmp_path, suffix):
    target = tmp_path / "new" / f"found{suffix}"
    assert save(target, [write_photo(tmp_path / "a.jpg", card(), 6)], MUG) == [target]
    pixels = read_picture(target).pixels
    assert pixels[45, 0].tolist() == pytest.approx(colour_of("mug"), abs=40)
    assert pixels[48, 24].tolist() == pytest.approx(card()[48, 24].tolist(), abs=10)


def test_inputs_of_the_same_name_get_a_drawing_each(tmp_path):
    for name in ("one/a.jpg", "one/a.gif", "two/A.JPG"):
        write_photo(tmp_path / name, card())
    (tmp_path / "one/bad.jpg").write_bytes(b"bad")
    clips = [write_video(tmp_path / name, [card()]) for name in ("a.mov", "a.mkv")]
    written = save(tmp_path / "out", [tmp_path / "one", tmp_path / "two/A.JPG", *clips, card()])
    names = ["a.jpg", "a-2.jpg", "A-3.JPG", "a.mp4", "a-2.mp4", "picture.png"]
    assert [path.name for path in written] == names
    assert sorted((tmp_path / "out").iterdir()) == sorted(written)


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".m4v", ".mkv"])
def test_video_is_h264_with_the_frames_own_times_colours_and_odd_size(tmp_path, suffix):
    times = [0, 0.04, 0.5, 0.55, 2]
    frames = [Frame.of(card(97, 65), index=index, time=time) for index, time in enumerate(times)]
    [path] = save(tmp_path / f"out{suffix}", [frames])
    with av.open(str(path)) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width, codec.height) == ("h264", "yuv420p", 98, 66)
    saved = frames_of(path)
    assert [frame.time for frame in saved] == pytest.approx(times, abs=0.001)
    assert saved[-1].pixels[16, 72].tolist() == pytest.approx(card()[16, 72].tolist(), abs=5)


def test_source_that_changes_size_stays_one_video(tmp_path):
    [path] = save(tmp_path / "out.mp4", [[card(), card(48, 32)]])
    assert [is_card(frame.pixels) for frame in frames_of(path)] == [True, True]


def test_video_plays_after_ctrl_c_and_its_name_holds_no_password(tmp_path):
    address = "rtsp://me:hunter2@camera/live?token=hunter2"  # Only named, never opened.
    with pytest.raises(KeyboardInterrupt), DrawingSaver(tmp_path, [address]) as saver:
        saver.begin(address)
        for index in range(5):
            saver.add(result_of(Frame.of(card(), time=index / 10)))
        raise KeyboardInterrupt
    assert [path.name for path in saver.written] == ["rtsp-camera-live-token.mp4"]
    assert len(frames_of(saver.written[0])) == 5


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no colon in a name")
def test_video_can_be_saved_under_a_name_with_a_colon(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(Path("12:30.mp4"), [[card()] * 2])
    assert len(frames_of("12:30.mp4")) == 2


@pytest.mark.parametrize(
    ("target", "source"),
    [
        ("in/a.jpg", "in/a.jpg"),
        ("in/A.JPG", "in/a.jpg"),
        ("in/new/../a.jpg", "in/a.jpg"),
        ("in", "in/a.jpg"),
        ("in", "in"),
        ("in", "in/b.mp4"),
        ("hard.jpg", "in/a.jpg"),
        ("soft.jpg", "in/a.jpg"),
        ("in/a.jpg", "soft.jpg"),
    ],
)
def test_input_is_never_written_over(tmp_path, target, source):
    photo = write_photo(tmp_path / "in/a.jpg", card())
    write_video(tmp_path / "in/b.mp4", [card()])
    (tmp_path / "hard.jpg").hardlink_to(photo)
    if "soft.jpg" in (target, source):
        try:
            (tmp_path / "soft.jpg").symlink_to(photo)
        except OSError:
            pytest.skip("this account may not make symbolic links")
    with pytest.raises(InputError, match="write over the input"):
        DrawingSaver(tmp_path / target, [tmp_path / source])


@pytest.mark.parametrize(
    ("target", "sources", "advice"),
    [
        ("out.jpg", ["a.jpg", "b.jpg"], "Give a folder"),
        ("out.jpg", ["."], "Give a folder"),
        ("out.jpg", ["a.mp4"], r"\.mp4"),
        ("out.webm", ["a.mp4"], r"\.mp4"),
        ("out.mp4", ["a.jpg"], r"\.png"),
        ("notes.txt", ["a.jpg"], "not a folder"),
        ("notes.txt/out.jpg", ["a.jpg"], "not a folder"),
    ],
)
def test_target_that_does_not_suit_is_refused_before_any_work(tmp_path, target, sources, advice):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(InputError, match=advice):
        DrawingSaver(tmp_path / target, [tmp_path / source for source in sources])
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize(
    ("name", "source"), [("picture.png", card()), ("frames.mp4", [card()] * 2)]
)
def test_drawing_that_cannot_be_written_gets_a_message(tmp_path, name, source):
    (tmp_path / name).mkdir()
    with pytest.raises(InputError, match=f"Could not write .*{name}"):
        save(tmp_path, [source])


@pytest.mark.parametrize("target", ["album", "album/a.png"])
def test_file_that_is_no_input_is_replaced_only_when_asked(tmp_path, target):
    source = write_photo(tmp_path / "a.png", card())
    (tmp_path / "album").mkdir()
    (precious := tmp_path / "album" / "a.png").write_text("a photo of the same name")
    with pytest.raises(InputError, match=r"a\.png exists"):
        save(tmp_path / target, [source])
    assert precious.read_text() == "a photo of the same name"
    assert save(tmp_path / target, [source], replace=True) == [precious]
