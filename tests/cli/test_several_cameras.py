"""``find`` with several addresses, on the colour engine."""

import _thread
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import av
import pytest
from PIL import Image
from typer.testing import CliRunner

from showtell import Presence
from showtell.cli import cameras, narration
from showtell.cli.app import app
from testbed.colours import BLUE, GREEN, RED, picture
from testbed.servers import LoopbackCamera
from testbed.web import until


@pytest.fixture
def rooms(memory, monkeypatch):
    monkeypatch.delenv("http_proxy", raising=False)
    memory.teach("mug", picture(RED))
    memory.teach("pen", picture(BLUE))
    with LoopbackCamera(picture(RED)) as hall, LoopbackCamera(picture(None, BLUE)) as kitchen:
        yield hall, kitchen


@pytest.fixture
def find(memory, tmp_path, monkeypatch):
    """Runs it, and presses Ctrl-C once `enough` likes what it has said."""
    monkeypatch.chdir(tmp_path)
    said = []
    monkeypatch.setattr(narration, "say", said.append)
    monkeypatch.setattr(narration, "say_json", lambda record: said.append(json.dumps(record)))

    def run(*words, enough=None, status=0):
        watching, ended = threading.Event(), threading.Event()
        monkeypatch.setattr(cameras, "advise", lambda _: watching.set())

        def press():
            try:
                until(lambda: ended.is_set() or (enough("\n".join(said)) and watching.is_set()))
            finally:
                if not ended.is_set():  # Or it would stop pytest itself.
                    _thread.interrupt_main()

        with ThreadPoolExecutor() as pool:
            pressed = pool.submit(press if enough else bool)
            done = CliRunner().invoke(app, ["find", *words, "--memory", str(memory.path)])
            ended.set()
        pressed.result()
        assert done.exit_code == status, done.output
        assert "secret" not in done.output + "".join(said)
        return said

    return run


def both(said):
    return {"mug", "pen"} <= set(re.findall(r"\w+", said))


def label(camera):
    return camera.address.replace("me:secret", "***")


def test_every_live_source_is_watched_logged_and_saved(find, rooms, memory, tmp_path):
    said = find(*(one.address for one in rooms), "--log", "--save", "out", enough=both)
    for camera, name in zip(rooms, ("mug", "pen"), strict=True):
        own = [line for line in said if line.startswith(label(camera))]
        assert f'Found "{name}" in' in own[-1]
        assert [stay.source for stay in memory.where(name)] == [label(camera)]
    videos = list((tmp_path / "out").iterdir())
    assert len(videos) == 2
    for path in videos:
        with av.open(str(path)) as video:
            assert next(video.decode(video=0))


@pytest.mark.parametrize("log", [[], ["--log", "--place", "flat"]], ids=["unlogged", "logged"])
def test_each_sources_events_come_from_one_presence_which_lingers_as_asked(
    find, rooms, memory, monkeypatch, log
):
    hall, kitchen = rooms
    fed, update = set(), Presence.update
    monkeypatch.setattr(Presence, "update", lambda one, result: fed.add(one) or update(one, result))

    def enough(said):
        if both(said):
            hall.show(picture(GREEN))
        return '"left"' in said

    words = "--events", "--json", "--linger", "4", "--zone", "table=0,0,32,48", *log
    events = list(map(json.loads, find(hall.address, kitchen.address, *words, enough=enough)))
    told = sorted((event["name"], event["event"], event["source"]) for event in events)
    assert told == [
        ("mug", "appeared", label(hall)),
        ("mug", "left", label(hall)),
        ("pen", "appeared", label(kitchen)),
    ]
    left = events[-1]
    assert left["time"] - left["last_seen"] >= 4
    assert (left.get("place"), left.get("zone")) == (("flat", "table") if log else (None, None))
    assert all("at" in event for event in events)
    kept = sorted((event.name, event.kind, event.source) for event in memory.history())
    assert kept == (told if log else [])
    assert len(fed) == 2


def test_source_that_is_down_at_the_start_joins_the_others(find, rooms):
    hall, kitchen = rooms
    hall.status = 503

    def enough(said):
        if "error" in said:
            hall.status = 200
        return both(said)

    find(hall.address, kitchen.address, "--json", "--events", enough=enough)


def test_refused_login_is_tried_once_and_sets_the_exit_status(find, rooms):
    hall, kitchen = rooms
    hall.status = 403
    said = find(hall.address, kitchen.address, "--json", enough=lambda s: '"pen"' in s, status=3)
    assert "refused" in json.loads(said[0])["error"]
    assert hall.requests == 1


def test_it_ends_by_itself_if_no_source_can_be_opened(find, rooms):
    for camera in rooms:
        camera.status = 503
    assert len(find(*(one.address for one in rooms), "--json", status=1)) == 2


def test_addresses_of_files_are_still_searched_in_turn(find, rooms):
    for camera in rooms:
        camera.is_snapshot = True
    said = find(*(one.address for one in rooms), "--json")
    assert [json.loads(line)["source"] for line in said] == list(map(label, rooms))


def test_nothing_is_found_in_an_ignored_area_of_any_source(find, rooms, tmp_path):
    Image.fromarray(picture(RED, BLUE)).save("both.png")
    ignore = "--json", "--ignore", "0,0,32,48"
    assert "pen" in find("both.png", *ignore, "--zone", "table=32,0,64,48")[0]
    assert find("both.png", *ignore, "--ignore", "32,0,64,48")[-1].count('"name"') == 0
    find("both.png", *ignore, "--export", "set")

    def enough(said):
        return all(label(one) in said for one in rooms)

    assert "mug" not in "".join(find(*(one.address for one in rooms), *ignore, enough=enough))


def test_area_outside_every_picture_ends_it(find, rooms):
    said = find(*(one.address for one in rooms), "--json", "--ignore", "99,0,120,9", status=1)
    assert ["outside the picture, which is 64x48" in line for line in said] == [True, True]
