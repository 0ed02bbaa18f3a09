import json
from functools import partial

import pytest
from typer.testing import CliRunner

from showtell.cli.app import app
from showtell.engines import registry
from testbed.colours import ColourSegmenter, picture
from tests.finding.stage import COLOURS, HueEngine


@pytest.fixture
def focuses():
    return False


@pytest.fixture
def engine(monkeypatch, focuses):
    engine = HueEngine(focuses)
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


@pytest.fixture
def run(memory, tmp_path, monkeypatch):
    """Runs a command on that memory. Gives its JSON lines, else all that it says."""
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0):
        done = CliRunner().invoke(app, [*words, "--memory", str(memory.path)])
        assert done.exit_code == status, done.output
        if "--json" in words:
            return [json.loads(line) for line in done.stdout.splitlines()]
        return done.output + (str(done.exception) if status else "")

    return run


@pytest.fixture
def find(run):
    return partial(run, "find")
