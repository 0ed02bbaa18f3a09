"""Several cameras on loopback, whose pictures the tests change."""

import threading
from itertools import islice
from threading import Timer

import numpy as np
import pytest

from showtell import Areas, Box, CameraSettings, InputError, Memory, StoreError
from showtell.finding import cameras as module
from showtell.sources import feed, stream
from testbed.colours import BLUE, LEFT, RED, RIGHT, picture
from testbed.servers import LoopbackCamera
from testbed.web import PATIENCE, until


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.delenv("http_proxy", raising=False)
    monkeypatch.setattr(stream, "FIRST_PAUSE_SECONDS", 0.02)
    monkeypatch.setattr(stream, "LONGEST_PAUSE_SECONDS", 0.1)
    monkeypatch.setattr(feed, "SNAPSHOT_SECONDS", 0.02)
    monkeypatch.setattr(module, "_RECOVERY_SECONDS", 0.05)


@pytest.fixture
def taught(memory):
    memory.teach("mug", picture(RED))
    return memory


@pytest.fixture
def hall():
    with LoopbackCamera(picture(RED)) as camera:
        yield camera


@pytest.fixture
def kitchen():
    with LoopbackCamera(picture(None, BLUE)) as camera:
        yield camera


def names(camera):
    return [found.name for found in result.detections] if (result := camera.result) else None


def becomes(camera, state):
    until(lambda: camera.health.state == state)


def test_each_camera_is_watched_and_is_its_own_place(taught, hall, kitchen):
    taught.teach("pen", picture(BLUE))
    threads = set(threading.enumerate())
    with taught.cameras({"hall": hall.address, "kitchen": kitchen.address}, log=True) as cameras:
        until(lambda: [names(one) for one in cameras.values()] == [["mug"], ["pen"]])
        assert cameras["hall"].result.picture.size == (64, 48)
    assert {(stay.name, stay.place) for stay in taught.where()} == {
        ("mug", "hall"),
        ("pen", "kitchen"),
    }
    # An earlier test's networks may be waiting to be unloaded.
    until(lambda: all(one in threads or isinstance(one, Timer) for one in threading.enumerate()))


def test_ctrl_c_while_they_start_leaves_none_watching(taught, hall, kitchen, monkeypatch):
    started, start = [], threading.Thread.start

    def start_and_interrupt(thread):
        start(thread)
        if thread.name == "showtell camera":
            started.append(thread)
            raise KeyboardInterrupt

    monkeypatch.setattr(threading.Thread, "start", start_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        taught.cameras({"hall": hall.address, "kitchen": kitchen.address})
    until(lambda: not started[0].is_alive())


def test_no_history_is_kept_unless_asked_for(taught, hall):
    with taught.cameras({"hall": hall.address}) as cameras:
        until(lambda: names(cameras["hall"]))
    assert taught.where() == []


def test_camera_that_is_down_at_the_start_or_later_is_tried_again(taught, hall, kitchen, caplog):
    hall.status = 503
    with taught.cameras({"hall": hall.address, "kitchen": kitchen.address}) as cameras:
        becomes(cameras["hall"], "down")
        becomes(cameras["kitchen"], "live")
        until(lambda: hall.requests > 3)
        assert caplog.text.count("It will be tried again") == 1
        assert "127.0.0.1" not in cameras["hall"].health.detail
        for _ in range(2):
            hall.status = 200
            until(lambda: names(cameras["hall"]) == ["mug"])
            assert (cameras["hall"].health.state, cameras["hall"].health.detail) == ("live", None)
            hall.status = 503
            becomes(cameras["hall"], "down")
            assert cameras["hall"].result is None
            with pytest.raises(InputError, match='No picture is coming from "hall"'):
                cameras["hall"].look()


@pytest.mark.parametrize("has_worked", [False, True], ids=["at the start", "later"])
def test_refused_login_stops_only_that_camera(taught, hall, kitchen, caplog, has_worked):
    hall.status = 200 if has_worked else 401
    with taught.cameras({"hall": hall.address, "kitchen": kitchen.address}, log=True) as cameras:
        if has_worked:
            becomes(cameras["hall"], "live")
            hall.status = 401
        becomes(cameras["hall"], "refused")
        requests = hall.requests
        assert len(list(islice(cameras["kitchen"].record(PATIENCE), 12))) == 12
        assert hall.requests == requests
        said = f"{cameras['hall'].health} {cameras['hall'].settings} {caplog.text}"
    assert "login was refused" in said
    assert "secret" not in said
    assert b"secret" not in taught.path.read_bytes()


def test_name_that_is_not_taught_yet_is_found_once_it_is(taught, hall, caplog):
    hall.show(picture(RED, BLUE))
    with taught.cameras({"hall": CameraSettings(hall.address, only="pen")}) as cameras:
        until(lambda: names(cameras["hall"]) == [])
        assert '"pen" is not taught yet' in caplog.text
        taught.teach("pen", picture(BLUE))
        until(lambda: names(cameras["hall"]) == ["pen"])


def test_address_that_gives_one_picture_each_time_is_a_camera(taught, hall):
    hall.is_snapshot = True
    with taught.cameras({"hall": hall.address}) as cameras:
        first, second = (cameras["hall"].next_result() for _ in range(2))
        assert first.frame < second.frame and first.time < second.time
        hall.show(picture())
        until(lambda: names(cameras["hall"]) == [])


def test_camera_goes_on_after_a_fault_that_is_not_its_own(taught, hall, caplog):
    faults = [ZeroDivisionError(hall.address)]

    def listen(camera, result, events):
        if faults:
            raise faults.pop()

    with taught.cameras({"hall": hall.address}, on_result=listen) as cameras:
        until(lambda: "ZeroDivisionError" in caplog.text)
        until(lambda: names(cameras["hall"]) == ["mug"])
    assert "secret" not in caplog.text


def test_darkness_is_told_from_an_outage(taught, hall):
    hall.show(np.zeros((48, 64, 3), np.uint8))
    with taught.cameras({"hall": hall.address}) as cameras:
        becomes(cameras["hall"], "dark")
        assert cameras["hall"].result.picture


def test_areas_are_kept_by_camera_and_can_be_taken_away(taught):
    areas = Areas((64, 48), {"tavola è": LEFT}, [RIGHT])
    taught.set_areas("hall", areas)
    with Memory(taught.path) as again:
        assert (again.areas("hall"), again.areas("kitchen")) == (areas, None)
    taught.set_areas("hall", Areas((64, 48)))
    assert taught.areas("hall") is None


def test_damaged_areas_are_a_store_error(taught):
    taught.set_areas("hall", Areas((64, 48), ignored=[LEFT]))
    taught.path.write_bytes(taught.path.read_bytes().replace(b'"ignored"', b'"ignxred"'))
    with pytest.raises(StoreError, match='zones of the camera "hall"'):
        taught.areas("hall")


@pytest.mark.parametrize(
    ("box", "problem"),
    [
        ((64, 0, 90, 9), 'zone "table", 64,0,90,9, lies outside the picture, which is 64x48'),
        ((9, 0, 3, 9), "x0 < x1"),
        ((0, 0, float("nan"), 9), "x0 < x1"),
        ((0, 0, 9), "x0,y0,x1,y1"),
        ("0909", "x0,y0,x1,y1"),
    ],
)
def test_zone_that_is_no_part_of_the_picture_is_refused(box, problem):
    with pytest.raises(InputError, match=problem):
        Areas((64, 48), {"table": box})
    assert Areas((64, 48), {"table": (-5, 0, 99, 9)}).zones == {"table": Box(0, 0, 64, 9)}


@pytest.mark.parametrize("source", ["clip.mp4", "ftp://me:secret@host/", "me:secret", None])
def test_only_cameras_and_streams_are_taken(memory, source):
    with pytest.raises(InputError) as refusal:
        memory.cameras({"hall": source})
    assert "secret" not in str(refusal.value)


def test_areas_apply_at_once_and_follow_the_cameras_resolution(taught, hall):
    taught.set_areas("hall", Areas((640, 480), {"shelf": LEFT.scaled(10, 10)}))
    with taught.cameras({"hall": hall.address}, log=True) as cameras, Memory(taught.path) as other:
        camera = cameras["hall"]
        assert list(camera.presence.zones) == ["shelf"]
        until(lambda: [stay.zone for stay in taught.where("mug")] == ["shelf"])
        assert camera.areas.zones == {"shelf": pytest.approx(LEFT)}

        other.set_areas("hall", Areas((32, 24), ignored=[(0, 0, 16, 24)]))
        until(lambda: names(camera) == [])
        assert camera.presence.zones == {}

        camera.set_areas(Areas((64, 48), {"table": RIGHT}))
        until(lambda: names(camera) == ["mug"])
        hall.show(picture().repeat(2, 0).repeat(2, 1))
        until(lambda: camera.presence.zones == {"table": RIGHT.scaled(2, 2)})
    assert taught.areas("hall") == Areas((64, 48), {"table": RIGHT})
