from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from showtell.core.errors import InputError
from showtell.sources.opener import open_source
from testbed.clips import card, cut, frames_of, is_card, noise, write_video


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
def test_phone_clip_is_turned_and_mirrored_as_a_player_shows_it(tmp_path, degrees, mirrored):
    stored = np.rot90(card()[:, ::-1] if mirrored else card(), -degrees // 90)
    path = write_video(
        tmp_path / "a.mov",
        [stored] * 2,
        prepare=lambda stream: stream.set_display_rotation(degrees, hflip=mirrored),
    )
    for frame in frames_of(path):
        assert frame.size == (96, 64)
        assert is_card(frame.pixels)
        assert frame.pixels.flags.c_contiguous


def test_anamorphic_pixels_are_squared_before_turning(tmp_path):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)
        stream.set_display_rotation(90)

    [frame] = frames_of(write_video(tmp_path / "a.mp4", [np.rot90(card(), -1)], prepare=prepare))
    assert (frame.size, frame.pixels.shape) == ((96, 128), (128, 96, 3))
    assert is_card(frame.pixels)


@pytest.mark.parametrize(("curve", "white"), [(18, 721), (16, 573)], ids=["HLG", "PQ"])
def test_white_in_an_hdr_clip_does_not_come_out_grey(tmp_path, curve, white):
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("libx264", 10)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = 64, 64, "yuv420p10le"
        codec.color_trc, codec.color_primaries, codec.colorspace = curve, 9, 9
        frame = av.VideoFrame(64, 64, "yuv420p10le")
        for plane, level in zip(frame.planes, (white, 512, 512), strict=True):
            plane.update(np.full(plane.buffer_size // 2, level, np.uint16))
        container.mux(stream.encode(frame) + stream.encode())
    with av.open(str(tmp_path / "a.mp4")) as container:
        unconverted = next(container.decode()).to_ndarray(format="rgb24").mean()
    assert frames_of(tmp_path / "a.mp4")[0].pixels.mean() > unconverted + 25


def test_colours_that_cannot_be_converted_get_a_message(tmp_path):
    def prepare(stream):
        stream.codec_context.colorspace = 14  # ICtCp

    with pytest.raises(InputError, match="colours"):
        frames_of(write_video(tmp_path / "a.mp4", [card()], prepare=prepare))


def test_times_follow_uneven_timestamps_from_the_first(tmp_path, caplog):
    path = write_video(tmp_path / "a.mkv", noise(4), times=[2, 2.1, 2.5, 4])
    assert [frame.time for frame in frames_of(path)] == pytest.approx([0, 0.1, 0.5, 2])
    assert not caplog.text


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.h264", "libx264"),
        ("a.ts", "libx264"),
        ("a.flv", "libx264"),
        ("a.avi", "mpeg4"),
        ("a.avi", "mjpeg"),
        ("a.mjpeg", "mjpeg"),
        ("a.mpg", "mpeg2video"),
        ("a.wmv", "wmv2"),
        ("a.webm", "libvpx"),
        ("a.y4m", "rawvideo"),
    ],
)
def test_common_formats_give_every_frame_in_time_without_a_warning(tmp_path, caplog, name, codec):
    frames = frames_of(write_video(tmp_path / name, [card()] * 6, codec=codec, rate=25))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(6) / 25)
    assert is_card(frames[-1].pixels)
    assert not caplog.text


def test_browser_recording_without_a_length_is_read_to_its_end(tmp_path, caplog):
    path = write_video(tmp_path / "a.webm", noise(7), codec="libvpx", options={"live": "1"})
    with open_source(path) as source:
        assert (source.count, source.duration) == (None, None)
        assert len(list(source)) == 7
    assert not caplog.text


def test_joined_recordings_never_go_back_in_time(tmp_path):
    part = write_video(tmp_path / "a.ts", noise(5)).read_bytes()
    (tmp_path / "a.ts").write_bytes(part * 2)
    assert [one.time for one in frames_of(tmp_path / "a.ts")] == pytest.approx(np.arange(10) / 10)


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mkv", {}), ("a.ts", {}), ("a.avi", {}), ("a.mp4", {"movflags": "faststart"})],
)
def test_cut_off_video_keeps_what_decodes_and_warns(tmp_path, caplog, name, options):
    path = cut(write_video(tmp_path / name, noise(40), options=options), 0.501)
    assert 10 < len(frames_of(path)) < 30
    assert f"{name} is cut off" in caplog.text


def test_mp4_that_lost_its_index_is_refused(tmp_path):
    with pytest.raises(InputError, match="index is missing"):
        open_source(cut(write_video(tmp_path / "a.mp4", noise(20))))


def write_with_sound(path, frames):
    with av.open(str(path), "w") as container:
        sound = container.add_stream("aac", 8000, layout="mono")
        if frames:
            video = container.add_stream("libx264", 10, width=96, height=64)
            for picture in noise(frames):
                container.mux(video.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
            container.mux(video.encode())
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 24000), np.float32), "fltp", "mono")
        silence.sample_rate, silence.pts = 8000, 0
        container.mux(sound.encode(silence) + sound.encode())
    return path


def test_sound_that_outlasts_the_picture_is_not_taken_for_a_cut(tmp_path, caplog):
    assert len(frames_of(write_with_sound(tmp_path / "a.mkv", 5))) == 5
    assert not caplog.text


def test_sound_alone_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no video"):
        open_source(write_with_sound(tmp_path / "a.mp4", 0))


def test_title_in_an_old_encoding_does_not_stop_the_video(tmp_path):
    def prepare(stream):
        stream.metadata["title"] = "cafe!"

    path = write_video(tmp_path / "a.avi", noise(2), codec="mpeg4", prepare=prepare)
    path.write_bytes(path.read_bytes().replace(b"cafe!", b"caf\xe9!"))
    assert len(frames_of(path)) == 2


def test_frames_over_the_limit_are_refused_with_both_figures(tmp_path):
    assert frames_of(write_video(tmp_path / "a.avi", [card(8192, 16)], codec="mjpeg"))
    with pytest.raises(InputError, match=r"8208x16.*8192"):
        open_source(write_video(tmp_path / "a.avi", [card(8208, 16)], codec="mjpeg"))


@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8", "notes.txt"])
@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://{host}/real.ts\n#EXT-X-ENDLIST\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.ts\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile http://{host}/real.ts\n",
        "ffconcat version 1.0\nfile real.ts\n",
        "Some notes about the clips.\n" * 100,
    ],
    ids=["remote hls", "local hls", "remote concat", "local concat", "prose"],
)
def test_text_posing_as_video_opens_neither_the_network_nor_other_files(tmp_path, web, name, text):
    write_video(tmp_path / "real.ts", noise(5))
    (tmp_path / name).write_text(text.format(host=web.host))
    with pytest.raises(InputError, match="not a picture or video"):
        frames_of(tmp_path / name)
    assert web.requests == []


def combed(place):
    """A bright bar whose second field was filmed after it had moved on."""
    picture = np.full((64, 96, 3), 30, np.uint8)
    picture[::2, place : place + 12] = picture[1::2, place + 6 : place + 18] = 220
    return picture


def comb_of(pixels):
    return np.abs(np.diff(pixels.astype(int), axis=0)).mean()


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mts", "libx264"), ("a.mp4", "libx264"), ("a.mpg", "mpeg2video")]
)
def test_interlaced_video_loses_its_combs_but_no_frame_or_time(tmp_path, name, codec):
    def prepare(stream):
        stream.codec_context.options = {"flags": "+ildct+ilme"}
        stream.codec_context.bit_rate = 10**7

    pictures = [combed(12 * step) for step in range(6)]
    path = write_video(tmp_path / name, pictures, codec=codec, rate=25, prepare=prepare)
    frames = frames_of(path)
    assert [frame.time for frame in frames] == pytest.approx(np.arange(6) / 25)
    assert max(comb_of(frame.pixels) for frame in frames) < comb_of(pictures[0]) / 5


def test_interlaced_video_keeps_its_colours_and_its_turn(tmp_path):
    def prepare(stream):
        stream.codec_context.options = {"flags": "+ildct+ilme"}
        stream.set_display_rotation(90)

    [frame] = frames_of(write_video(tmp_path / "a.mov", [np.rot90(card(), -1)], prepare=prepare))
    assert is_card(frame.pixels)


def test_fine_lines_in_progressive_video_are_kept(tmp_path):
    [frame] = frames_of(write_video(tmp_path / "a.mp4", [combed(20)]))
    assert comb_of(frame.pixels) > 0.9 * comb_of(combed(20))


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp"])
def test_animation_over_the_limit_is_refused_like_any_video(tmp_path, name):
    first, second = (Image.new("RGB", (9000, 2), colour) for colour in ("red", "blue"))
    first.save(tmp_path / name, save_all=True, append_images=[second])
    with pytest.raises(InputError, match=r"9000x2.*8192"):
        open_source(tmp_path / name)
