import pytest

from showtell.finding import heeding, presence
from showtell.integrations.home import sensors
from showtell.store.history import writer
from tests.integrations.home.mosquitto import Home, Mosquitto


@pytest.fixture
def broker(tmp_path, monkeypatch):
    monkeypatch.setattr(sensors, "TICK_SECONDS", 0.01)
    monkeypatch.setattr(heeding, "PAUSE", 0.02)
    monkeypatch.setattr(writer, "PAUSE", 0.02)
    monkeypatch.setattr(presence, "SILENCE_SECONDS", 600)  # No scene is shown while a test waits.
    broker = Mosquitto(tmp_path)
    broker.start()
    yield broker
    broker.stop()


@pytest.fixture
def home(broker):
    yield (home := Home(broker.port))
    home.close()
