"""Against Home Assistant itself. `make home-assistant` runs this, in a network of its own."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from testbed.colours import BLUE, GREEN, RED, picture
from testbed.memories import save, shot
from testbed.servers import LoopbackCamera
from tests.integrations.home.mosquitto import PASSWORD, retained, until
from tests.integrations.home.rooms import TABLE, House, running

PROGRAM = Path(__file__).parents[3] / "testbed" / "home_assistant.py"
LOCATION, PICTURE = "sensor.home_keys_location", "image.home_keys_picture"
HALL, KITCHEN = "binary_sensor.hall_keys", "binary_sensor.kitchen_keys"


class Assistant:
    def __init__(self, process):
        self._process = process

    def report(self):
        print(file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def __getitem__(self, entity):
        return self.report()["entities"].get(entity, {})

    def reads(self, states):
        """Waits until those entities have those states; None is for one that does not exist."""
        try:
            until(lambda: all(self[entity].get("state") == s for entity, s in states.items()))
        except AssertionError:
            pytest.fail(f"It does not read {states}: {self.report()}")


@pytest.fixture
def assistant(broker, tmp_path):
    """Starts Home Assistant, which keeps its registries from one start to the next."""

    @contextmanager
    def started(tolerated="\0"):
        (folder := tmp_path / "home assistant").mkdir(exist_ok=True)
        command = [os.environ["HOME_ASSISTANT_PYTHON"], "-I", PROGRAM, folder, str(broker.port)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([*command, "ann", PASSWORD], **pipes) as process:
            (it := Assistant(process)).report()
            yield it
            assert [line for line in it.report()["complaints"] if tolerated not in line] == []

    return started


def test_service_through_renames_and_restarts(memory, broker, assistant, tmp_path):
    def serving(pictures=True):
        file = {"cameras": {"hall": hall.address, "kitchen": kitchen.address}, "port": 0}
        file["mqtt"] = {"address": broker.address.removesuffix("/hall"), "pictures": pictures}
        (path := tmp_path / "home.yaml").write_text(json.dumps(file))
        return running(["serve", "--config", path])

    seen = {LOCATION: "kitchen", KITCHEN: "on", HALL: "off"}
    with LoopbackCamera(picture(None, BLUE)) as hall, LoopbackCamera(picture(RED)) as kitchen:
        with assistant(tolerated="client") as it:  # It says that it has lost the broker.
            with serving():
                it.reads(seen)
                until(lambda: it[PICTURE].get("picture", "").startswith("ffd8"))
                entities = set(it.report()["entities"])
                memory.rename("keys", "car keys")
                until(lambda: it[LOCATION]["friendly_name"] == "home car keys location")
                kitchen.status = 503
                it.reads(seen | {KITCHEN: "unavailable"})
                assert it[LOCATION]["in_view"] is None
                broker.stop()
                broker.start()
                kitchen.status = 200
                it.reads(seen)
            it.reads({LOCATION: "kitchen", KITCHEN: "unavailable", HALL: "unavailable"})
            assert it.report()["removed"] == []

        memory.rename("car keys", "old keys")
        memory.teach("keys", picture(GREEN))
        with assistant() as it:
            it.reads({LOCATION: "kitchen", KITCHEN: "unavailable"})
            until(lambda: it[PICTURE]["picture"])
            with serving(pictures=False):
                it.reads(seen | {PICTURE: None, f"{KITCHEN}_2": "off", f"{LOCATION}_2": "unknown"})
                assert it[KITCHEN]["friendly_name"] == "kitchen old keys"
                assert entities - set(it.report()["entities"]) == {PICTURE}
                memory.forget("old keys")
                it.reads({LOCATION: None, KITCHEN: None, f"{KITCHEN}_2": "off"})
    assert not retained(broker).pictures()


def test_denied_sighting_leaves_home_assistant_too(memory, broker, assistant):
    address = broker.address.removesuffix("/hall")
    with (
        assistant() as it,
        House(memory, address, {"hall": TABLE}, log=True, pictures=True) as house,
    ):
        house.hall.show_keys()
        it.reads({LOCATION: "hall, table", HALL: "on", f"{HALL}_table": "on"})
        until(lambda: it[PICTURE].get("picture"))
        memory.deny(until(memory.where)[0].id)
        it.reads({LOCATION: "unknown", HALL: "off", "sensor.hall_keys_last_seen": "unknown"})
        until(lambda: not it[PICTURE]["picture"])


def test_names_stay_text(memory, broker, assistant):
    names = ["Keys", "a/b+#", "{{ 7 * 7 }}", "{% x", "鍵", "杯", '"\\', "~", "x" * 500]
    for seed, name in enumerate(names):
        save(memory.path, [shot(name, seed=seed)])
    place, zone = "{{ 6 * 7 }} #+/", "'\"</b>~"
    rooms = {place: {zone: TABLE["table"]}, "42": {}}
    with assistant() as it, House(memory, broker.address, rooms, pictures=True) as house:
        getattr(house, place).show_keys()
        getattr(house, "42").show_none()
        until(lambda: len(it.report()["entities"]) == 8 * (len(names) + 1))
        entities = it.report()["entities"]
        titles = {one["friendly_name"]: entity for entity, one in entities.items()}
        assert all(f"hall {name} location" in titles for name in names)
        it.reads({(location := titles["hall keys location"]): f"{place}, {zone}"})
        assert (it[location]["place"], it[location]["zone"]) == (place, zone)
