import re
import select
import socket
import sys
import threading
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from showtell import InputError, LoginError
from showtell.finding import presence
from showtell.integrations.home.broker import Address
from showtell.integrations.home.device import name_after
from testbed.colours import BLUE, GREEN, LEFT, RED, RIGHT, picture
from testbed.memories import save, shot
from testbed.servers import free_port
from tests.integrations.home.mosquitto import PASSWORD, Home, until
from tests.integrations.home.rooms import TABLE, House, Room

INFRARED = picture((200, 200, 200))


class Watcher(House, Room):
    """One camera, as `find --mqtt` has it."""

    def __init__(self, memory, address, zones=(), only=None):
        House.__init__(self, memory, address, {"hall": zones}, only=only)
        Room.__init__(self, self.hall.presence)

    def show(self, *scene, **options):
        self.sensors.check()
        super().show(*scene, **options)

    def show_keys(self):
        self.show(picture(RED, BLUE), LEFT)

    def show_none(self):
        self.show(picture(None, BLUE))


def test_keys_on_the_table_then_elsewhere_then_gone(memory, broker, home):
    with Watcher(memory, broker.address, TABLE) as watcher:
        until(lambda: home.states() == {"keys": "unavailable", "keys (table)": "unavailable"})
        watcher.show_none()
        until(lambda: home.states() == {"keys": "OFF", "keys (table)": "OFF"})
        assert home.attributes("keys") == {"last_seen": None}
        watcher.show_keys()
        until(lambda: home.states() == {"keys": "ON", "keys (table)": "ON"})
        watcher.show(picture(None, RED), RIGHT)
        until(lambda: home.states() == {"keys": "ON", "keys (table)": "OFF"})
        watcher.show(picture(BLUE))
        until(lambda: home.states()["keys"] == "OFF")
        seen = datetime.fromisoformat(home.attributes("keys")["last_seen"])
        assert timedelta(0) <= datetime.now(UTC) - seen < timedelta(minutes=5)
    until(lambda: set(home.states().values()) == {"unavailable"})


def test_last_seen_is_a_timestamp_sensor_that_outlasts_the_process(memory, broker, home):
    with Watcher(memory, broker.address, TABLE) as watcher:
        until(lambda: home.times() == {"keys last seen": "None", "keys (table) last seen": "None"})
        watcher.show(picture(None, RED), RIGHT)
        watcher.show(picture(BLUE))
    until(lambda: home.times()["keys last seen"] != "None")
    seen = datetime.fromisoformat(home.times()["keys last seen"])
    assert timedelta(0) <= datetime.now(UTC) - seen < timedelta(minutes=5)
    assert home.times()["keys (table) last seen"] == "None"
    configs = [c for c in home.configs(kind="sensor").values() if c["name"] in home.times()]
    assert {(c["device_class"], "availability_topic" in c) for c in configs} == {
        ("timestamp", False)
    }
    assert len({config["unique_id"] for config in (*configs, *home.configs().values())}) == 4


def test_any_name_gets_its_own_sensor_in_a_form_that_home_assistant_accepts(memory, broker, home):
    names = ["Keys", "a/b+#", "{{ 7 * 7 }}", "鍵", "杯", "keys (table)", "x" * 500]
    for seed, name in enumerate(names):
        save(memory.path, [shot(name, seed=seed)])
    with Watcher(memory, broker.address + "%20%23+", TABLE):
        until(lambda: set(home.locations()) == {"keys", *names})
    assert len(home.configs()) == 2 * (len(names) + 1)
    configs = home.configs()
    assert {config["name"] for config in configs.values()} >= set(names)
    for key in "unique_id", "state_topic":
        assert len({config[key] for config in configs.values()}) == len(configs)
    for topic, config in configs.items():
        assert re.fullmatch(r"homeassistant/binary_sensor/[\w-]+/[\w-]+/config", topic, re.ASCII)
        assert "7 * 7" not in config["value_template"] + config["json_attributes_template"]
    assert {c["device"]["name"] for c in home.configs(kind="sensor").values()} == {
        "hall",
        "hall #+",
    }


def test_sensors_follow_the_memory_and_leave_out_unnamed_things(memory, broker, home):
    save(memory.path, [shot("thing-1", BLUE)], named=False)
    with Watcher(memory, broker.address) as watcher:
        watcher.show_none()
        until(lambda: home.states() == {"keys": "OFF"})
        memory.rename("thing-1", "mug")
        memory.forget("keys")
        memory.teach("hat", picture(GREEN))
        until(lambda: home.states() == {"mug": "OFF", "hat": "None"})  # Not looked for yet.
        until(lambda: watcher.show_none() or home.states() == {"mug": "OFF", "hat": "OFF"})
        assert "keys" not in str(home.messages) and not home.ever("thing-1")


def test_unnamed_thing_gets_a_sensor_when_asked_for(memory, broker, home):
    save(memory.path, [shot("thing-1", BLUE)], named=False)
    with Watcher(memory, broker.address, only=["thing-1"]):
        until(lambda: list(home.states()) == ["thing-1"])


@pytest.mark.parametrize("trouble", ["dark", "dropped", "stalled"])
def test_camera_that_cannot_see_reads_unavailable_and_never_absent(
    memory, broker, home, monkeypatch, trouble
):
    with Watcher(memory, broker.address) as watcher:
        watcher.show_keys()
        until(lambda: home.states() == {"keys": "ON"})
        with monkeypatch.context() as patch:
            if trouble == "dark":
                watcher.show(np.full((48, 64, 3), 5, np.uint8), seconds=30)
            elif trouble == "dropped":
                watcher.drop()
            else:
                patch.setattr(presence, "SILENCE_SECONDS", 0)
            until(lambda: home.states() == {"keys": "unavailable"})
        watcher.show_keys()
        until(lambda: home.states() == {"keys": "ON"})
    assert home.ever("keys") == {"ON", "unavailable"}


def test_infrared_is_no_leaving_even_across_a_restart(memory, broker, home):
    with Watcher(memory, broker.address) as watcher:
        watcher.show_keys()
        watcher.show(INFRARED, seconds=30)
        until(lambda: home.states() == {"keys": "ON"})
    with Watcher(memory, broker.address) as watcher:
        watcher.show(INFRARED, seconds=30)
        until(lambda: home.states() == {"keys": "None"})
        assert "OFF" not in home.ever("keys")
        watcher.show_none()
        until(lambda: home.states() == {"keys": "OFF"})


def test_restart_keeps_the_time_last_seen_and_drops_old_zones_only_once_it_works(memory, broker):
    with Watcher(memory, broker.address, TABLE) as watcher:
        watcher.show_keys()
    home = Home(broker.port)  # It comes late, so all that it hears was retained.
    until(lambda: len(home.messages) == 10)
    topic, earlier = "showtell/hall/keys/state", "2020-01-02T03:04:05+00:00"
    home.client.publish(topic, f'{{"state": "ON", "last_seen": "{earlier}"}}', retain=True)
    until(lambda: earlier in home.messages[topic])
    Watcher(memory, broker.address, only=["mistyped"]).close()
    with Watcher(memory, broker.address) as watcher:
        assert len(home.states()) == 2
        watcher.show_none()
        until(lambda: home.states() == {"keys": "OFF"})
    assert home.attributes("keys") == {"last_seen": earlier}
    assert "ON" not in home.ever("keys")
    home.close()


def test_broker_that_restarts_empty_is_told_everything_again(memory, broker, caplog):
    with Watcher(memory, broker.address) as watcher:
        watcher.show_none()
        broker.stop()
        until(lambda: "Reconnecting" in caplog.text)
        watcher.show_keys()
        broker.start()
        home = Home(broker.port)
        until(lambda: watcher.show_keys() or home.states() == {"keys": "ON"})
        home.close()
    assert "OFF" not in home.ever("keys") and "hunter2" not in caplog.text


def test_second_run_with_one_name_gives_way_and_the_first_goes_on(memory, broker, home, caplog):
    with Watcher(memory, broker.address) as first:
        until(lambda: first.show_keys() or home.states() == {"keys": "ON"})
        with (
            pytest.raises(InputError, match=r'already publishes .* as "hall"'),
            Watcher(memory, broker.address) as second,
        ):
            until(second.show_none)
        until(lambda: first.show_keys() or home.states() == {"keys": "ON"})
    assert "Reconnecting" not in caplog.text


def test_late_will_of_a_dead_run_does_not_leave_this_one_unavailable(memory, broker, home):
    with Watcher(memory, broker.address) as watcher:
        until(lambda: watcher.show_keys() or home.states() == {"keys": "ON"})
        heard = len(home.history)
        home.client.publish("showtell/hall/status", "offline", retain=True)
        until(lambda: len(home.history) > heard and home.states() == {"keys": "ON"})


def test_denied_states_end_the_run_with_the_cause(memory, broker):
    broker.stop()
    broker.permit("homeassistant/#")
    broker.start()
    with (
        pytest.raises(InputError, match=r"showtell/hall/keys/state: not authorized"),
        Watcher(memory, broker.address) as watcher,
    ):
        until(watcher.show_keys)


def test_denied_announcements_are_told_once_and_the_states_go_on(memory, broker, caplog):
    broker.stop()
    broker.permit("showtell/#")
    broker.start()
    home = Home(broker.port)
    with Watcher(memory, broker.address, TABLE) as watcher:
        until(lambda: watcher.show_keys() or home.messages.get("showtell/hall/status") == "online")
    home.close()
    assert caplog.text.count("write to homeassistant/#") == 1


def test_broker_without_version_5_is_spoken_to_in_3_1_1(memory, broker, home):
    def refuse_version_5_then_relay():
        with server.accept()[0] as first:
            first.recv(999)
            first.sendall(bytes([0x20, 2, 0, 1]))  # CONNACK: unacceptable protocol version
        with (
            server.accept()[0] as near,
            socket.create_connection(("127.0.0.1", broker.port)) as far,
        ):
            while data := (ready := select.select([near, far], [], [])[0][0]).recv(9999):
                (far if ready is near else near).sendall(data)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=refuse_version_5_then_relay, daemon=True).start()
        address = broker.address.replace(str(broker.port), str(server.getsockname()[1]))
        with Watcher(memory, address) as watcher:
            until(lambda: watcher.show_keys() or home.states() == {"keys": "ON"})


def test_encrypted_broker_must_be_trusted(memory, broker, home, monkeypatch):
    address = f"mqtts://ann:{PASSWORD}@127.0.0.1:{broker.secure_port}"
    with pytest.raises(InputError, match="not trusted"):
        Watcher(memory, address)
    monkeypatch.setenv("SHOWTELL_CERTIFICATES", str(broker.certificate))
    with Watcher(memory, address):
        until(home.configs)
    assert "hunter2" not in str(home.messages)


@pytest.mark.parametrize(
    ("address", "problem"),
    [
        ("mqtt://ann:hunter2@127.0.0.1:{port}", "user name and password"),
        ("mqtt://ann:hunter2@127.0.0.1:{unused}", "that it is running"),
        ("ann:hunter2@127.0.0.1:{port}", "looks like mqtt://"),
        ("mqtt://ann:hunter2", "looks like mqtt://"),
    ],
)
def test_unusable_broker_is_refused_without_its_password(memory, broker, address, problem):
    with pytest.raises(InputError, match=problem) as caught:
        Watcher(memory, address.format(port=broker.port, unused=free_port()))
    assert isinstance(caught.value, LoginError) == ("password" in problem)
    assert "hunter2" not in str(caught.value)


def test_address_takes_escapes_and_ipv6():
    address = Address.parse("MQTT://a%40b:c%25@[::1]/front%20door")
    assert (address.user, address.password, address.name) == ("a@b", "c%", "front door")
    assert str(address) == "mqtt://[::1]:1883" and "c%" not in repr(address)


def test_cameras_that_differ_only_in_a_secret_must_be_named():
    with pytest.raises(InputError, match="Give a name"):
        name_after("http://nvr.invalid/stream?src=hall")
    assert name_after("rtsp://me:hunter2@camera.invalid/live") == "camera.invalid/live"


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "paho.mqtt.client", None)
    monkeypatch.delitem(sys.modules, "showtell.integrations.home.broker")
    with pytest.raises(InputError, match=r"pip install .*\[mqtt\]"):
        import showtell.integrations.home.broker  # noqa: F401
