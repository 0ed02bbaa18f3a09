import pytest

from showtell.finding import heeding
from showtell.integrations.home import sensors
from showtell.store.history import writer
from tests.integrations.home.mosquitto import Home, Mosquitto


@pytest.fixture
def broker(tmp_path, monkeypatch):
    monkeypatch.setattr(sensors, "TICK_SECONDS", 0.01)
    monkeypatch.setattr(heeding, "PAUSE", 0.02)
    monkeypatch.setattr(writer, "PAUSE", 0.02)
    broker = Mosquitto(tmp_path)
    broker.start()
    yield broker
    broker.stop()


@pytest.fixture
def home(broker):
    yield (home := Home(broker.port))
    home.close()
