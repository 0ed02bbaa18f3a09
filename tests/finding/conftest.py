import pytest

from showtell.engines import registry
from testbed.colours import ColourSegmenter, picture
from tests.finding.stage import COLOURS, HueEngine


@pytest.fixture
def engine(monkeypatch):
    engine = HueEngine()
    monkeypatch.setitem(
        registry._LOADERS, "patches", lambda _: registry.EngineParts(engine, ColourSegmenter)
    )
    return engine


@pytest.fixture
def memory(memory, engine):
    """It knows the mug and the ball, but not the keys."""
    for name in "mug", "ball":
        memory.teach(name, picture(COLOURS[name]))
    engine.asked.clear()
    return memory
