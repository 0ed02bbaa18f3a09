import io
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from showtell import Box, CancelledError, ChangedError
from showtell.demo import scenes
from showtell.demo.things import MUG
from showtell.web import expiring_cache, jobs, pictures, uploads
from testbed.colours import BLUE, LEFT, RED, picture
from testbed.memories import save, shot
from testbed.web import PATIENCE, jpeg, until


def outline_box(frame):
    corners = np.concatenate(frame["outline"]).reshape(-1, 2)
    return Box(*corners.min(0), *corners.max(0))


def test_wave_is_drafted_and_kept_only_once_it_is_saved(classroom):
    _, draft, known_before, saved = classroom
    frames = draft["result"]["frames"]
    assert outline_box(frames[0]).iou(Box(*next(scenes.wave(MUG)).boxes[0][1])) > 0.6
    assert known_before == []
    assert saved["result"]["views"] == sum(frame["cut_out"] is not None for frame in frames) > 1


def test_picture_is_searched_in_one_request(taught, still_life):
    [found] = taught.post("find", content=jpeg(still_life.pixels)).json()["detections"]
    assert found["name"] == MUG.name
    assert Box(*found["box"]).iou(Box(*still_life.boxes[0][1])) > 0.6


def test_one_point_picks_another_thing_and_a_bad_one_keeps_the_draft(blank, still_life):
    mug, can = (Box(*box) for _, box in still_life.boxes)
    asked = {"uploads": [blank.upload(jpeg(still_life.pixels))], "point": mug.centre}
    draft = blank.finish(blank.post("drafts", json=asked))
    assert outline_box(draft["result"]["frames"][0]).iou(mug) > 0.6
    picked = blank.post(f"drafts/{draft['id']}/pick", json={"point": can.centre}).json()
    assert outline_box(picked["frames"][0]).iou(can) > 0.6
    assert blank.post(f"drafts/{draft['id']}/pick", json={"point": [-1, 0]}).status_code == 422
    assert blank.get(f"jobs/{draft['id']}").json()["result"] == picked


def test_clip_is_searched_and_each_object_has_its_best_still(taught, wave_clip):
    asked = {"uploads": [taught.upload(wave_clip.read_bytes())]}
    result = taught.finish(taught.post("searches", json=asked))["result"]
    [sighting] = result["sightings"]
    scores = [max([0, *(d["score"] for d in still["detections"])]) for still in result["stills"]]
    assert (sighting["name"], result["frames"]) == (MUG.name, 3)
    assert scores[sighting["best"]] == max(scores)


def test_correction_can_add_an_object_which_can_be_merged_or_undone(taught, still_life):
    remark = {"upload": taught.upload(jpeg(still_life.pixels)), "box": still_life.boxes[1][1]}
    lesson = taught.post("corrections", json=remark | {"is": "can"}).json()["lesson"]
    assert taught.names() == [MUG.name, "can"]
    can = {"params": {"name": "can"}}
    assert taught.patch("object", json={"name": MUG.name}, **can).status_code == 409
    taught.patch("object", json={"name": MUG.name, "merge": True}, **can).raise_for_status()
    assert [(one["name"], one["lessons"]) for one in taught.get("objects").json()] == [
        (MUG.name, 2)
    ]
    taught.delete(f"corrections/{lesson}").raise_for_status()
    assert taught.get("objects").json()[0]["lessons"] == 1


def test_any_text_is_a_name_through_every_route(taught):
    name = MUG.name
    for new in "..", "a/b?c=d&e#f%2F", "<b>'\"; DROP TABLE views", "茶碗 🍵":
        taught.patch("object", params={"name": name}, json={"name": new}).raise_for_status()
        name = new
        assert taught.names() == [name]
    [lesson] = taught.get("object/lessons", params={"name": name}).json()
    first = {"name": name, "view": lesson["views"][0]["id"]}
    picture = Image.open(io.BytesIO(taught.get("object/picture", params=first).content))
    assert picture.getchannel("A").getextrema() == (0, 255)
    taught.delete(f"object/views/{first['view']}", params={"name": name}).raise_for_status()
    assert taught.get("object/picture", params=first).status_code == 404
    assert taught.get("objects").json()[0]["views"] == len(lesson["views"]) - 1
    taught.delete("object", params={"name": name}).raise_for_status()
    assert taught.names() == []


def test_act_on_a_revision_never_befalls_an_object_that_took_the_name(quick):
    mug, cap = quick.get("objects").json()
    draft = quick.finish(quick.post("drafts", json={"uploads": [quick.upload(jpeg(picture(RED)))]}))
    remark = {"upload": quick.upload(jpeg(picture(RED))), "box": LEFT, "is_not": "mug"}
    quick.memory.rename("mug", "cup")
    quick.memory.rename("cap", "mug")
    before = quick.get("objects").json()
    assert [(one["id"], one["name"]) for one in before] == [(mug["id"], "cup"), (cap["id"], "mug")]
    for method, route, body in (
        ("DELETE", "object", None),
        ("DELETE", "object/lessons/2", None),
        ("DELETE", "object/views/2", None),
        ("DELETE", "objects/unnamed", None),
        ("GET", "object/lessons", None),
        ("PATCH", "object", {"name": "jug"}),
        ("POST", "corrections", remark),
        ("POST", f"drafts/{draft['id']}/save", {"name": "mug"}),
    ):
        seen = {"name": "mug", "revision": mug["revision"]}
        response = quick.request(method, route, params=seen, json=body)
        assert (response.status_code, response.json()["error"]) == (409, "ChangedError")
    stale_merge = {"name": "cup", "revision": [before[0]["revision"], cap["revision"]]}
    response = quick.patch("object", params=stale_merge, json={"name": "cap", "merge": True})
    assert response.status_code == 409
    assert quick.get("objects").json() == before
    quick.delete("object", params={"name": "mug", "revision": before[1]["revision"]})
    assert quick.names() == ["cup"]


def test_revision_follows_an_objects_own_views_only(quick):
    mug, cap = (one.revision for one in quick.memory.objects())
    quick.memory.correct(picture(RED, BLUE), box=LEFT, is_="mug")
    quick.memory.check_revisions([cap])
    with pytest.raises(ChangedError):
        quick.memory.forget("mug", revisions=[mug])


def test_dismissing_spares_things_that_were_not_seen(quick, path):
    save(path, [shot("thing-1")], named=False)
    seen = {"revision": quick.get("objects").json()[-1]["revision"]}
    save(path, [shot("thing-2")], named=False)
    assert quick.delete("objects/unnamed", params=seen).json() == ["thing-1"]
    assert quick.names() == ["mug", "cap", "thing-2"]


def test_search_of_a_cut_off_clip_says_what_is_missing(quick, cut_off_clip):
    upload = quick.upload(cut_off_clip.read_bytes(), "my walk (2).mkv")
    [warning] = quick.finish(quick.post("searches", json={"uploads": [upload]}))["warnings"]
    assert re.match(r"my walk \(2\)\.mkv is cut off at \d\.\d of its 30\.0 seconds", warning)


@pytest.mark.parametrize("route", ["searches", "drafts"])
def test_bad_files_among_photos_are_named_and_the_rest_are_used(quick, route):
    files = {"notes.txt": b"milk", "a.jpg": jpeg(picture(RED)), "empty.jpg": b""}
    files |= {"torn.jpg": files["a.jpg"][:-300], "b.jpg": jpeg(picture(RED, seed=1))}
    uploads = [quick.upload(content, name) for name, content in files.items()]
    report = quick.finish(quick.post(route, json={"uploads": uploads}))
    assert len(report["result"].get("stills") or report["result"]["frames"]) == 2
    named = [name for name in files if name in " ".join(report["warnings"])]
    assert named == ["notes.txt", "empty.jpg", "torn.jpg"]


def test_of_many_previews_at_once_only_two_hold_pixels(blank, monkeypatch):
    upload = blank.upload(jpeg(picture()))
    decode, at_work, free = pictures.still, [], threading.Event()

    def held(frame):
        at_work.append(frame)
        free.wait(PATIENCE)
        return decode(frame)

    monkeypatch.setattr(pictures, "still", held)
    arrived, read = [], uploads.Uploads.reading
    monkeypatch.setattr(uploads.Uploads, "reading", lambda *both: arrived.append(1) or read(*both))
    with ThreadPoolExecutor(24) as senders:
        answers = senders.map(blank.get, [f"uploads/{upload}/still"] * 24)
        until(lambda: len(arrived) == 24 and len(at_work) >= 2)
        blank.get("status").raise_for_status()
        held_at_once = len(at_work)
        free.set()
        assert [answer.status_code for answer in answers] == [200] * 24
    assert held_at_once == 2


def test_failed_job_names_the_file_as_its_sender_did(blank):
    upload = blank.upload(jpeg(np.zeros((48, 64, 3), np.uint8)), "lens_cap.jpg")
    report = blank.finish(blank.post("drafts", json={"uploads": [upload]}))
    assert (report["state"], report["error"]) == ("failed", "LessonError")
    assert report["detail"].startswith("lens_cap.jpg is blank")
    assert blank.post(f"drafts/{report['id']}/save", json={"name": "a"}).status_code == 409


def test_job_passes_on_the_librarys_warnings(blank, still_life):
    uploads = [blank.upload(jpeg(still_life.pixels)), blank.upload(b"\x89PNG", "torn.png")]
    report = blank.finish(
        blank.post("drafts", json={"uploads": uploads, "box": [90, 190, 290, 390]})
    )
    [warning] = report["warnings"]
    assert "read torn.png" in warning


def test_running_jobs_are_limited_and_can_be_cancelled(blank, monkeypatch):
    cancelled = threading.Semaphore(0)

    def endless(source, cancel, progress):
        progress("Thinking", 1, 2)
        until(cancel)
        cancelled.release()
        raise CancelledError

    monkeypatch.setattr(blank.memory, "discover", endless)
    asked = {"uploads": [blank.upload(b"a")]}
    started = [blank.post("discoveries", json=asked).json()["id"] for _ in range(jobs.MOST_RUNNING)]
    assert blank.post("discoveries", json=asked).status_code == 429
    until(lambda: blank.get(f"jobs/{started[0]}").json()["stage"] == "Thinking")
    for job in started:
        blank.delete(f"jobs/{job}").raise_for_status()
        assert cancelled.acquire(timeout=PATIENCE)


def test_any_client_can_list_a_job_which_outlives_its_deleted_upload(quick, hold):
    drafting, upload = hold("prepare"), quick.upload(jpeg(picture(RED)))
    started = quick.post("drafts", json={"uploads": [upload]})
    quick.delete(f"uploads/{upload}").raise_for_status()
    [job] = quick.get("jobs").json()
    assert (job["id"], job["kind"], job["state"]) == (started.json()["id"], "draft", "running")
    drafting.go.set()
    assert quick.finish(started)["state"] == "done"
    assert not drafting.arguments[0].exists()


def test_request_sent_again_under_its_key_is_acted_on_once(quick, hold):
    remark = {"upload": quick.upload(jpeg(picture(RED))), "box": LEFT, "is": "mug"}

    def send(key):
        return quick.post("corrections", json=remark, headers={"Idempotency-Key": key}).json()

    correcting = hold("correct", after=True)
    with ThreadPoolExecutor(2) as senders:
        answers = senders.map(send, "aa")
        assert correcting.reached.wait(PATIENCE)
        correcting.go.set()
        assert [*answers, send("a")] == [{"lesson": 3, "box": list(LEFT), "contradicts": []}] * 3
    assert send("b")["lesson"] == 4


def test_object_lists_those_that_were_merged_into_it_by_any_process(quick):
    quick.memory.teach("pen", picture(RED, seed=1))
    quick.memory.teach("key", picture(RED, seed=2))
    mug, cap, pen, _ = (one["id"] for one in quick.get("objects").json())
    quick.memory.rename("mug", "cap", merge=True)
    assert quick.get("objects").json()[0]["merged"] == [mug]
    quick.memory.rename("cap", "pen", merge=True)
    quick.memory.forget("key")
    assert [(one["id"], one["merged"]) for one in quick.get("objects").json()] == [
        (pen, [mug, cap])
    ]


def test_unused_uploads_expire(blank, monkeypatch):
    old = blank.upload(jpeg(np.zeros((8, 8, 3), np.uint8)))
    assert blank.get(f"uploads/{old}/still").json()["size"] == [8, 8]
    now = expiring_cache.monotonic()
    monkeypatch.setattr(
        expiring_cache, "monotonic", lambda: now + expiring_cache.KEPT_SECONDS + PATIENCE
    )
    blank.upload(b"a")
    assert blank.get(f"uploads/{old}/still").status_code == 404


@pytest.mark.parametrize(
    ("path", "body", "says"),
    [
        ("drafts", "{}", "uploads or seconds"),
        ("drafts", '{"seconds": 1, "point": [NaN, 1]}', "finite"),
        ("searches", '{"seconds": 1, "treshold": 1}', "treshold"),
        ("discoveries", '{"seconds": 1e9}', "600"),
        ("corrections", "{", "JSON"),
        ("find", "not a picture", "not a picture"),
        ("find", "", "empty"),
    ],
)
def test_bad_request_is_told_what_is_wrong(blank, path, body, says):
    response = blank.post(path, content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == 422
    assert says in response.json()["detail"]


def test_manual_lists_exactly_the_routes_of_the_openapi_document(blank):
    paths = blank.get("openapi.json").json()["paths"]
    routes = {f"{method.upper()} {path}" for path in paths for method in paths[path]}
    manual = (Path(__file__).parents[2] / "docs" / "http-api.md").read_text("utf-8")
    assert set(re.findall(r"^\| `([A-Z]+ /api/[^`?]+)", manual, re.M)) == routes
