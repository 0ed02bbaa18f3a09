"""A stream's frames that show nothing new are never converted, yet each has its own pixels."""

import pickle
from dataclasses import replace
from itertools import islice

import av
import numpy as np
import pytest

from showtell.sources.stillness import Stillness
from showtell.sources.video import Uprighter
from testbed.colours import install_engine
from testbed.servers import LoopbackCamera

GREY = np.full((1080, 1920, 3), 120, np.uint8)


def decoded(pixels, format="yuv420p"):
    return av.VideoFrame.from_ndarray(pixels).reformat(format=format)


@pytest.mark.parametrize("format", ["yuv420p", "yuvj444p", "yuv420p10le"])
@pytest.mark.parametrize("colour", [(135, 135, 135), (150, 105, 120)], ids=["faint", "as bright"])
def test_any_small_thing_is_a_change(colour, format):
    stillness, shown = Stillness(), GREY.copy()
    shown[501:521, 803:823] = colour
    assert stillness.scene(decoded(GREY, format)) is not stillness.scene(decoded(shown, format))


def test_noise_is_no_change_but_a_creep_adds_up():
    stillness, noise = Stillness(), np.random.default_rng(0).integers(0, 12, GREY.shape, np.uint8)
    scene = stillness.scene(decoded(GREY + 5))
    assert stillness.scene(decoded(GREY + noise)) is scene
    assert [stillness.scene(decoded(GREY + n)) is scene for n in (9, 12, 16)] == [True, True, False]


def test_quiet_camera_is_followed_and_logged_without_its_pixels(memory, monkeypatch):
    install_engine(monkeypatch)
    converted, convert = [], Uprighter.pixels
    monkeypatch.setattr(Uprighter, "pixels", lambda *given: converted.append(1) or convert(*given))
    with LoopbackCamera(GREY[:48, :64], rate=100) as camera, memory.logbook() as logbook:
        for result in islice(results := memory.watch(camera.address), 20):
            logbook.add(result)
        results.close()
    assert len(converted) == 1
    frame = result.picture
    for same in frame, replace(frame, source="x"), pickle.loads(pickle.dumps(frame)):
        assert (same.index, same.size) == (result.frame, (64, 48))
        assert np.allclose(same.pixels, 120, atol=2)
