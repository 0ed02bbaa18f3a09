"""A camera's lesson is worked on while it is recorded."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import repeat

import pytest

from showtell import LessonError, ModelError
from showtell.core.threads import loaded_once
from showtell.engines import registry
from testbed.colours import RED, ColourEngine, ColourSegmenter, picture
from testbed.web import PATIENCE, PaintSegmenter
from tests.sources.conftest import webcam  # noqa: F401 (a fixture)


@pytest.mark.parametrize("fails", [False, True])
def test_work_begins_during_the_recording_and_its_failure_spoils_nothing(
    memory,
    webcam,  # noqa: F811
    monkeypatch,
    fails,
):
    begun = threading.Event()

    def look_ahead(frame):
        begun.set()
        if fails:
            raise ModelError("Out of order.")

    def progress(stage, done, total):
        if (stage, done) == ("Recording", total):
            assert begun.wait(PATIENCE)

    parts = registry.EngineParts(ColourEngine(), ColourSegmenter, look_ahead=look_ahead)
    monkeypatch.setitem(registry._LOADERS, "patches", lambda _: parts)
    webcam.pictures = repeat(picture(RED))
    assert memory.teach("mug", 0, seconds=0.5, progress=progress).views
    assert begun.is_set()
    assert not [one for one in threading.enumerate() if "showtell worker" in one.name]


def test_workers_that_start_together_load_a_network_once():
    loads, together = [], threading.Barrier(2)

    @loaded_once
    def load(name):
        loads.append(name)
        with suppress(threading.BrokenBarrierError):
            together.wait(0.2)  # Time for the other worker to come in, if it can.
        return object()

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(load, ["sam", "sam"])
    assert (loads, first) == (["sam"], second)


def test_footage_in_which_nothing_stood_out_can_be_picked_in_but_not_saved(memory, monkeypatch):
    parts = registry.EngineParts(ColourEngine(), PaintSegmenter)
    monkeypatch.setitem(registry._LOADERS, "patches", lambda _: parts)
    with pytest.raises(LessonError, match="stands out") as refusal:
        memory.prepare(picture(None, RED))
    with pytest.raises(LessonError, match="Nothing is cut out"):
        memory.save("mug", refusal.value.lesson)
    assert memory.save("mug", refusal.value.lesson.repick(point=(46, 24))).views == 1
