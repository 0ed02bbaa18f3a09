"""An entity belongs to a thing, whatever that is called."""

import os

import pytest

from showtell import CameraSettings
from testbed.colours import BLUE, GREEN, RED, picture
from testbed.servers import LoopbackCamera
from tests.integrations.home.mosquitto import retained, until
from tests.integrations.home.rooms import TABLE, House


@pytest.fixture
def house(memory, broker):
    return lambda zones=(), **options: House(memory, broker.address, {"hall": zones}, **options)


def occupancies(house, broker):
    """The binary sensors that a whole run leaves, by their keys."""
    with house() as it:
        it.hall.show_none()
        until(lambda: retained(broker).messages.get("showtell/hall/status") == "online")
    return {t.split("/")[3]: config["name"] for t, config in retained(broker).configs().items()}


def test_ids_and_topics_are_those_that_earlier_versions_made(house, home):
    with house(TABLE):
        until(lambda: "showtell/hall/status" in home.messages)
    zone = "keys-table_027f8fe9"
    assert set(home.entities()) == {
        f"showtell_hall__{key}"
        for key in ("keys", "keys__last_seen", zone, f"{zone}__last_seen", "keys__location")
    }
    config = home.configs()["homeassistant/binary_sensor/showtell_hall/keys/config"]
    assert config["state_topic"] == "showtell/hall/keys/state"
    assert config["availability_topic"] == "showtell/hall/status"


@pytest.mark.parametrize("only", [None, ["keys"]])
def test_rename_changes_the_names_and_nothing_else(memory, house, home, only):
    with house(TABLE, only=only, pictures=True) as it:
        it.hall.show_keys()
        until(lambda: home.states() == {"keys": "ON", "keys (table)": "ON"})
        before, heard = home.entities(), len(home.history)
        memory.rename("keys", "car keys")
        renamed = {key: f"car {name}" for key, name in before.items()}
        until(lambda: home.entities() == renamed and "car keys" in it.hall.presence.present)
        it.hall.show_keys(name="car keys")
        for messages in home.history[heard:]:
            assert list(home.states(messages).values()) == ["ON", "ON"]
            assert list(home.locations(messages).values()) == ["hall, table"]
        it.hall.show_none()
        until(lambda: home.states()["car keys"] == "OFF")


def test_rename_while_stopped_keeps_them_though_the_broker_forgets(memory, broker, house):
    house().close()
    memory.rename("keys", "car keys")
    memory.teach("keys", picture(BLUE))
    broker.stop()
    broker.start()
    assert occupancies(house, broker) == {"keys": "car keys", "keys-2": "keys"}


def test_forgotten_thing_frees_its_entities_and_leaves_no_name_behind(memory, broker, house):
    memory.teach("secret", picture(GREEN))
    house().close()
    memory.forget("secret")
    memory.forget("keys")
    memory.teach("keys", picture(BLUE))
    assert occupancies(house, broker) == {"keys": "keys"}
    assert "secret" not in str(retained(broker).messages)
    assert b"secret" not in memory.path.read_bytes()


@pytest.mark.parametrize(("was_published", "key"), [(True, "spare"), (False, "keys")])
def test_merge_keeps_the_survivors_entities_or_else_the_others(
    memory, broker, house, was_published, key
):
    house().close()
    memory.teach("spare", picture(BLUE))
    if was_published:
        house().close()
    memory.rename("keys", "spare", merge=True)
    assert occupancies(house, broker) == {key: "spare"}


def test_read_only_memory_has_sensors_too(memory, broker, house, monkeypatch):
    content = memory.path.read_bytes()
    monkeypatch.setattr(os, "access", lambda *_: False)  # Permissions do not bind root.
    assert occupancies(house, broker) == {"keys": "keys"}
    assert memory.path.read_bytes() == content


def test_camera_that_looks_only_for_a_thing_follows_its_renaming(memory, house):
    def finds(cameras):
        return [one.name for one in cameras["hall"].next_result().detections]

    memory.teach("mug", picture(BLUE))
    house().close()
    with LoopbackCamera(picture(RED, BLUE)) as camera:
        settings = {"hall": CameraSettings(camera.address, only=["keys"])}
        with memory.cameras(settings) as cameras:
            until(lambda: finds(cameras) == ["keys"])
            memory.rename("keys", "car keys")
            until(lambda: finds(cameras) == ["car keys"])
        with memory.cameras(settings) as cameras:
            until(lambda: finds(cameras) == ["car keys"])
