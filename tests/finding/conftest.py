import pytest

from showtell import Memory
from showtell.engines import registry
from tests.finding.stage import COLOURS, HueEngine
from tests.store.support import ColourSegmenter, picture


@pytest.fixture
def engine(monkeypatch):
    engine = HueEngine()
    monkeypatch.setitem(
        registry._LOADERS, "patches", lambda _: registry.EngineParts(engine, ColourSegmenter)
    )
    return engine


@pytest.fixture
def memory(tmp_path, engine):
    """It knows the mug and the ball, but not the keys."""
    with Memory(tmp_path / "memory.db") as memory:
        for name in "mug", "ball":
            memory.teach(name, picture(COLOURS[name]))
        engine.asked.clear()
        yield memory
