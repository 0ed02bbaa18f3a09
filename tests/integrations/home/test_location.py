"""Where a thing is across cameras, and its picture."""

import io
import time

import numpy as np
import pytest
from PIL import Image

from showtell import InputError
from testbed.colours import BLUE, picture
from tests.integrations.home.mosquitto import Home, retained, until
from tests.integrations.home.rooms import TABLE, House

ROOMS = {"hall": {}, "kitchen": TABLE}
PICTURE = "showtell/home/keys/picture"


@pytest.fixture
def house(memory, broker):
    address = broker.address.removesuffix("/hall")
    return lambda rooms=ROOMS, **options: House(memory, address, rooms, **options)


def says(home, location, in_view):
    def is_so():
        is_there = home.locations() == {"keys": location}
        return is_there and home.attributes("keys location")["in_view"] is in_view

    until(is_so)


def shown(home):
    """The side of the picture that the red thing is on."""
    if jpeg := home.pictures().get(PICTURE):
        red, green, _ = np.array(Image.open(io.BytesIO(jpeg)), int)[26:36, 44:48].mean((0, 1))
        return "right" if red > green + 80 else "left"
    return None


def test_location_follows_the_thing_and_outlasts_its_camera(house, home):
    with house() as it:
        says(home, "None", None)
        it.kitchen.show_none()
        it.hall.show_keys()
        says(home, "hall", True)
        it.hall.drop()
        says(home, "hall", None)
        it.kitchen.show_keys()
        says(home, "kitchen, table", True)
        until(lambda: home.states(camera="kitchen") == {"keys": "ON", "keys (table)": "ON"})
        assert home.states(camera="hall") == {"keys": "unavailable"}
        it.kitchen.show_keys_aside()
        says(home, "kitchen", True)
        it.kitchen.show(picture(BLUE))
        says(home, "kitchen", False)
    assert not any(PICTURE in messages for messages in home.history)
    assert not home.configs(kind="image")


def test_cameras_that_both_see_it_do_not_take_turns(house, home):
    with house() as it:
        it.hall.show_keys()
        it.kitchen.show_keys()
        says(home, "kitchen, table", True)
        for room in [it.hall, it.kitchen] * 3:
            room.show_keys()
            time.sleep(0.03)
        it.kitchen.show_none()
        it.hall.show_keys()
        says(home, "hall", True)
    told = [home.locations(messages).get("keys") for messages in home.history]
    changes = [now for before, now in zip([None, *told], told, strict=False) if now != before]
    assert changes.count("kitchen, table") == 1


def test_clock_that_is_set_back_does_not_hold_it_in_the_last_room(house, home, monkeypatch):
    with house() as it:
        it.hall.show_keys()
        it.hall.show_none()
        says(home, "hall", False)
        monkeypatch.setattr(time, "time", lambda now=time.time: now() - 3600)
        it.kitchen.show_keys()
        it.kitchen.show_none()
        says(home, "kitchen, table", False)


@pytest.mark.parametrize("log", [False, True])
def test_location_and_picture_outlast_restarts_with_every_camera_down(house, broker, log):
    with house(log=log, pictures=True) as it:
        it.hall.show_keys_aside()
        it.kitchen.show_keys()
    seen = retained(broker).attributes("keys location")["last_seen"]
    if log:  # Then not even the broker is needed.
        broker.stop()
        broker.start()
    with house(log=log, pictures=True):
        broker.stop()
        broker.start()
        home = Home(broker.port)
        until(lambda: home.messages.get("showtell/home/running") == "online")
        home.close()
    assert home.attributes("keys location") == {
        "place": "kitchen",
        "zone": "table",
        "in_view": None,
        "last_seen": seen,
    }
    assert shown(home) == "left" and "None" not in home.times().values()


@pytest.mark.parametrize("when", ["running", "stopped", "restarted"])
def test_denied_sighting_leaves_every_sensor_and_the_broker(memory, house, home, when):
    def deny():
        until(lambda: [stay.place for stay in memory.where("keys")] == ["kitchen", "hall"])
        return memory.deny(memory.where("keys")[0].id)

    def is_gone():
        says(home, "hall", None if when != "running" else False)
        until(lambda: shown(home) == "right" and home.times()["keys (table) last seen"] == "None")

    with house(log=True, pictures=True) as it:
        it.hall.show_keys_aside()
        it.hall.show(picture(BLUE))
        it.kitchen.show_keys()
        until(lambda: shown(home) == "left")
        if when == "running":
            deny()
            is_gone()
            until(lambda: set(home.states(camera="kitchen").values()) == {"OFF"})
            return
    denial = deny() if when == "stopped" else None
    with house(log=True, pictures=True):
        denial = denial or deny()
        is_gone()
        memory.undo_correction(denial.lesson)
        says(home, "kitchen, table", None)


@pytest.mark.parametrize(
    "why", ["not asked for", "forgotten", "taught anew", "only sighting denied", "service renamed"]
)
def test_no_picture_stays_on_the_broker_though_no_camera_works(memory, broker, house, why):
    log = why == "only sighting denied"
    with house(log=log, pictures=True) as it:
        it.hall.show_keys()
    assert list(retained(broker).pictures()) == [PICTURE]
    if log:
        memory.deny(memory.where("keys")[0].id)
    if why in ("forgotten", "taught anew"):
        memory.forget("keys")
    if why == "taught anew":
        memory.teach("keys", picture(BLUE))
    asks = why not in ("not asked for", "service renamed")
    house(log=log, pictures=asks, name="flat" if why == "service renamed" else "home").close()
    home = retained(broker)
    assert not home.pictures()
    if why == "not asked for":
        assert not home.configs(kind="image") and home.locations() == {"keys": "hall"}
    if why in ("taught anew", "only sighting denied"):
        assert {*home.locations().values(), *home.times().values()} == {"None"}


def test_service_that_is_renamed_and_loses_a_camera_leaves_no_picture_but_spares_others(
    broker, house
):
    with house(pictures=True) as it, house({"barn": {}}, pictures=True, name="farm") as other:
        it.hall.show_keys()
        other.barn.show_keys()
    house({"hall": {}}, name="flat").close()
    assert list(retained(broker).pictures()) == ["showtell/farm/keys/picture"]


@pytest.mark.parametrize("erase", ["forget", "clear_history"])
def test_picture_goes_with_its_thing_or_its_history(memory, house, home, erase):
    with house(log=True, pictures=True) as it:
        it.hall.show_keys()
        it.hall.show_none()
        until(lambda: home.pictures() and [stay.status for stay in memory.where()] == ["left"])
        until(lambda: all(thing.stays for thing in it.sensors._things.values()))
        getattr(memory, erase)("keys")
        until(lambda: not home.pictures())


def test_camera_that_has_left_the_file_is_never_read_as_seeing(house, broker, home):
    with house() as it:
        it.kitchen.show_keys()
        until(lambda: home.states(camera="kitchen").get("keys") == "ON")
    home.client.publish("showtell/kitchen/status", "online", 1, retain=True).wait_for_publish()
    with house({"hall": {}, "porch": {}}) as it:  # As after a power cut.
        until(lambda: "showtell/porch/status" in home.messages)
        assert set(home.states(camera="kitchen").values()) == {"unavailable"}
        it.hall.show_none()
        until(lambda: not home.states(camera="kitchen"))
    assert not [topic for topic in retained(broker).messages if "kitchen" in topic]


def test_run_for_one_of_its_cameras_cannot_take_it_from_the_service(memory, broker, house, home):
    def is_well():
        it.hall.show_keys(seconds=1)
        return home.states(camera="hall") == {"keys": "ON"} and home.pictures()

    with house(pictures=True) as it:
        until(is_well)
        with (
            pytest.raises(InputError, match=r'already publishes .* as "hall"'),
            House(memory, broker.address, {"hall": {}}) as other,
        ):
            until(other.sensors.check)
        until(is_well)
        heard = len(home.history)
        home.client.publish("showtell/hall/status", "offline", retain=True)  # As its will would.
        until(lambda: "unavailable" in str([home.states(m, "hall") for m in home.history[heard:]]))
        until(is_well)


def test_service_waits_for_a_broker_that_is_down_at_the_start(house, broker, caplog):
    broker.stop()
    with house(persists=True) as it:
        it.hall.show_keys()
        until(lambda: "Trying again" in caplog.text)
        broker.start()
        says(home := Home(broker.port), "hall", True)
        home.close()
    assert "hunter2" not in caplog.text


def test_long_place_is_cut_to_what_home_assistant_takes(house, home):
    with house({"hall": {"x" * 300: TABLE["table"]}}) as it:
        it.hall.show_keys()
        says(home, "hall, " + "x" * 249, True)
