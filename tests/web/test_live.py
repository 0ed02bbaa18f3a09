import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import showtell
from showtell.demo.things import MUG
from showtell.web import pictures
from testbed.colours import RED, picture
from testbed.web import PATIENCE, jpeg, serving, until
from tests.sources.conftest import webcam  # noqa: F401 (a fixture)

DARKNESS = jpeg(np.zeros((48, 64, 3), np.uint8))


def trade(socket, message):
    socket.send(message)
    return json.loads(socket.recv(PATIENCE))


def test_boxes_come_back_while_a_long_job_runs(taught, still_life, monkeypatch):
    def endless(source, cancel, progress):
        until(cancel)
        raise showtell.CancelledError

    monkeypatch.setattr(taught.memory, "discover", endless)
    job = taught.post("discoveries", json={"uploads": [taught.upload(b"a")]}).json()["id"]
    frame = jpeg(still_life.pixels)
    with taught.socket() as socket:
        [found] = until(lambda: trade(socket, frame)["detections"])
    assert (found["name"], found["track"]) == (MUG.name, 1)
    assert showtell.Box(*found["box"]).iou(showtell.Box(*still_life.boxes[0][1])) > 0.6
    assert taught.get(f"jobs/{job}").json()["state"] == "running"


def test_frames_sent_while_the_server_is_busy_are_dropped_but_for_the_newest(blank, monkeypatch):
    decode, busy, free = pictures.live_frame, threading.Event(), threading.Event()

    def slow(*arguments):
        busy.set()
        free.wait(PATIENCE)
        return decode(*arguments)

    monkeypatch.setattr(pictures, "live_frame", slow)
    with blank.socket() as socket:
        socket.send(DARKNESS)
        busy.wait(PATIENCE)
        for _ in range(20):
            socket.send(DARKNESS)
            socket.ping().wait(PATIENCE)  # The server has read the frame.
        free.set()
        assert [json.loads(socket.recv(PATIENCE))["frame"] for _ in range(2)] == [0, 20]


@pytest.mark.parametrize("bad", ["text", b"junk", DARKNESS[:-40], b""], ids=lambda bad: bad[:4])
def test_bad_frame_is_refused_and_the_socket_goes_on(blank, bad):
    with blank.socket() as socket:
        assert "not a JPEG" in trade(socket, bad)["detail"]
        assert trade(socket, DARKNESS) == {"frame": 1, "size": [64, 48], "detections": []}


def test_coach_answers_in_place_of_the_detector(blank):
    with blank.socket("coach=true") as socket:
        assert until(lambda: trade(socket, DARKNESS)["advice"] == "too dark")


def test_servers_camera_is_shown_recorded_and_reopened(tmp_path, webcam):  # noqa: F811
    with serving(tmp_path / "m.db", source="0") as api, api.socket("camera=server") as socket:
        assert api.get("status").json()["camera"] == "camera 0"
        assert trade(socket, "next")["picture"].startswith("data:image/jpeg")

        started = api.post("searches", json={"seconds": 600})
        until(lambda: api.get(f"jobs/{started.json()['id']}").json()["done"])
        api.post(f"jobs/{started.json()['id']}/enough").raise_for_status()
        assert api.finish(started)["result"]["stills"][0]["time"] == 0

        webcam.pictures, plugged_in = iter([]), webcam.pictures
        assert "camera 0" in until(lambda: trade(socket, "next").get("detail")).lower()
        webcam.pictures = plugged_in
        until(lambda: "picture" in trade(socket, "next"))
    assert webcam.released


def test_snapshot_address_gives_a_new_picture_at_every_look_until_its_login_is_refused(tmp_path):
    fetched, status = [], 200

    class Snapshots(BaseHTTPRequestHandler):
        def do_GET(self):
            fetched.append(self.path)
            self.send_response(status)
            self.send_header("Content-Type", "image/jpeg")
            self.send_header("Content-Length", str(len(DARKNESS)))
            self.end_headers()
            self.wfile.write(DARKNESS)

    with ThreadingHTTPServer(("127.0.0.1", 0), Snapshots) as camera:
        threading.Thread(target=camera.serve_forever, daemon=True).start()
        try:
            source = f"http://127.0.0.1:{camera.server_port}/snapshot.jpg"
            with serving(tmp_path / "m.db", source=source) as api:
                with api.socket("camera=server") as socket:
                    assert [trade(socket, "next").get("size") for _ in range(4)] == [[64, 48]] * 4
                assert len(fetched) >= 4
                started = api.post("searches", json={"seconds": 600})
                until(lambda: api.get(f"jobs/{started.json()['id']}").json()["done"] > 2)
                api.post(f"jobs/{started.json()['id']}/enough")
                times = [still["time"] for still in api.finish(started)["result"]["stills"]]
                assert len(set(times)) == len(times) > 2

                status = 403
                with api.socket("camera=server") as socket:
                    refusal = trade(socket, "next")
                    assert refusal["error"] == "LoginError"
                    assert "127.0.0.1" not in refusal["detail"] + api.get("status").text
                    tries = len(fetched)
                    assert trade(socket, "next")["error"] == "LoginError"
                assert len(fetched) == tries
        finally:
            camera.shutdown()


def test_recording_whose_camera_ends_midway_keeps_what_came(tmp_path, webcam):  # noqa: F811
    with serving(tmp_path / "m.db", source="0") as api:
        started = api.post("searches", json={"seconds": 600})
        until(lambda: api.get(f"jobs/{started.json()['id']}").json()["done"])
        webcam.pictures = iter([])
        report = api.finish(started)
    assert report["result"]["frames"]
    assert "Using the first" in report["warnings"][-1]


def test_clients_frames_are_drafted_as_they_come_and_can_be_cancelled(quick):
    def recording():
        started = quick.post("drafts", json={"seconds": 600, "camera": "client"})
        job = f"jobs/{started.json()['id']}"
        with quick.socket(f"coach=true&job={started.json()['id']}") as socket:
            until(lambda: trade(socket, jpeg(picture(RED))) and quick.get(job).json()["done"])
        return started, job

    started, job = recording()
    quick.post(f"{job}/cancel")
    assert quick.finish(started)["error"] == "CancelledError"

    started, job = recording()
    quick.post(f"{job}/enough")
    frames = quick.finish(started)["result"]["frames"]
    assert frames[0]["still"]["time"] == 0 < frames[-1]["still"]["time"]
    quick.finish(quick.post(f"drafts/{started.json()['id']}/save", json={"name": "ball"}))
    assert {view.source for view in quick.memory.views("ball")} == {"the page's camera"}

    silent = quick.post("drafts", json={"seconds": 5, "camera": "client"})
    quick.post(f"jobs/{silent.json()['id']}/enough")
    assert "No picture came" in quick.finish(silent)["detail"]


def test_without_a_camera_the_server_says_how_to_give_it_one(blank):
    with blank.socket("camera=server") as socket:
        assert "showtell serve 0" in trade(socket, "next")["detail"]
