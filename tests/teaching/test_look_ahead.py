"""A camera's lesson is worked on while it is recorded."""

import threading
from itertools import repeat

import pytest

from showtell import ModelError
from showtell.engines import registry
from testbed.colours import RED, ColourEngine, ColourSegmenter, picture
from testbed.web import PATIENCE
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
