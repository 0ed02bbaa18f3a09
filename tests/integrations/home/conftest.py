import pytest

from showtell.integrations.home import sensors
from tests.integrations.home.mosquitto import Home, Mosquitto


@pytest.fixture
def broker(tmp_path, monkeypatch):
    monkeypatch.setattr(sensors, "TICK_SECONDS", 0.01)
    broker = Mosquitto(tmp_path)
    broker.start()
    yield broker
    broker.stop()


@pytest.fixture
def home(broker):
    yield (home := Home(broker.port))
    home.close()
