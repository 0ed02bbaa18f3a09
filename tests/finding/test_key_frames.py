"""`watch` on rendered clips: every frame is answered, though few are searched."""

import gc
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from showtell import Detection, Memory
from showtell.finding import amendments
from testbed.clips import write_video
from testbed.colours import picture
from tests.finding.stage import COLOURS, HEIGHT, RATE, WIDTH, box_at, film, room, scene

pytestmark = pytest.mark.parametrize("focuses", [False, True], ids=["whole", "focusing"])

MUG = "mug", 140, 60


def swinging(time, name="ball", y=170):
    return name, 130 + 100 * np.sin(2 * time), y


def times_with(name, results):
    return [r.time for r in results if any(found.name == name for found in r.detections)]


def identities(results):
    return {(found.track, found.name) for result in results for found in result.detections}


def test_moving_things_keep_their_box_and_number_between_key_frames(memory, engine):
    results = list(memory.watch(film(4, lambda t: scene(swinging(t), swinging(-t, "mug", 60)))))
    assert [result.frame for result in results] == list(range(4 * RATE))
    assert len(identities(results)) == 2
    for result in results:
        boxes = {found.name: found.box for found in result.detections}
        assert boxes["ball"].iou(box_at(*swinging(result.time)[1:])) > 0.8
        assert boxes["mug"].iou(box_at(*swinging(-result.time, y=60)[1:])) > 0.8
    whole = [at for at in engine.asked if at not in dict(engine.focused)]
    assert len(whole) <= 5
    assert sum(focus.area.area for _, focus in engine.focused if focus.area) <= 5 * WIDTH * HEIGHT


def test_still_scene_is_searched_once_whatever_its_noise(memory, engine):
    noise = np.random.default_rng(0).normal(0, 4, (5, *scene().shape))
    takes = (scene(MUG) + noise).clip(0, 255).astype(np.uint8)
    results = list(memory.watch(film(10, lambda t: takes[round(t * RATE) % 5])))
    assert len(times_with("mug", results)) == 10 * RATE
    assert engine.asked == [0]


@pytest.mark.parametrize("busy", [False, True], ids=["still", "busy"])
@pytest.mark.parametrize("start", [0.05, 0.45, 0.75, 1.0])
def test_thing_is_reported_within_a_second_and_gone_within_half(memory, start, busy):
    def draw(t):
        return scene(*[MUG][: start <= t < start + 1.5], swinging(t * busy))

    times = times_with("mug", memory.watch(film(3.5, draw)))
    assert start <= times[0] <= start + 1
    assert start + 1.4 <= times[-1] < start + 2
    assert np.diff(times).max() == pytest.approx(1 / RATE)


def test_thing_that_crosses_the_picture_is_boxed_inside_it_and_leaves_no_ghost(memory):
    results = list(memory.watch(film(3.5, lambda t: scene(("mug", 150 * t - 48, 90)))))
    times = times_with("mug", results)
    assert times[0] <= 48 / 150 + 1
    assert WIDTH / 150 <= times[-1] <= (WIDTH + 48) / 150 + 0.5
    assert identities(results) == {(1, "mug")}
    assert all(0 <= f.box.x0 < f.box.x1 <= WIDTH for r in results for f in r.detections)


def test_cut_is_searched_at_once(memory):
    other = scene(("ball", *MUG[1:]), backdrop=room(1) // 2)
    for result in memory.watch(film(1, lambda t: scene(MUG) if t < 0.1 else other)):
        assert [found.name for found in result.detections] == [
            "mug" if result.time < 0.1 else "ball"
        ]


def test_thing_swapped_for_another_in_its_place_gets_the_new_name(memory):
    results = list(memory.watch(film(2, lambda t: scene(("mug" if t < 1 else "ball", 140, 60)))))
    assert times_with("mug", results)[-1] < 1.5
    assert times_with("ball", results)[0] < 2
    assert identities(results) == {(1, "mug"), (2, "ball")}


def beside_a_lamp(*things):
    """Its glare reaches into the mug's box, and is most of the contrast there."""
    pixels = scene(*things, backdrop=np.full_like(room(), (70, 15, 15)))
    pixels[40:130, 110:146] = 255
    return pixels


def boxes_the_lamps_edge(found, frame):
    return [
        replace(one, box=one.box._replace(x0=126)) if one.box.x0 == 146 else one for one in found
    ]


def test_box_does_not_outlive_its_thing_beside_a_bright_neighbour(memory, engine):
    engine.edit = boxes_the_lamps_edge
    results = list(memory.watch(film(3, lambda t: beside_a_lamp(*[MUG][: t < 1]))))
    assert 0.9 < times_with("mug", results)[-1] < 1.5


def test_box_does_not_outlive_its_thing_in_dim_light_either(memory, engine):
    thing = Detection("mug", 0.9, box_at(*MUG[1:])._replace(x0=126))
    engine.edit = lambda found, frame: [thing] * (frame.time < 1)
    results = list(memory.watch(film(3, lambda t: beside_a_lamp(*[MUG][: t < 1]) // 9)))
    assert 0.9 < times_with("mug", results)[-1] < 1.5


@pytest.mark.parametrize("missing", [1, 2 * RATE])
def test_thing_that_moved_while_frames_were_missing_is_still_one_thing(memory, engine, missing):
    engine.edit = boxes_the_lamps_edge
    frames = list(film(5, lambda t: beside_a_lamp(MUG if t < 1 else ("mug", 230, 150))))
    results = list(memory.watch(frames[:RATE] + frames[RATE + missing :]))
    assert max(len(result.detections) for result in results) == 1
    assert [one.box for one in results[-1].detections] == [box_at(230, 150)]


@pytest.mark.parametrize("when", [0.3, 0.5, 1.0])
def test_old_name_ends_with_the_first_look_at_a_like_thing_swapped_in(memory, engine, when):
    def edit(found, frame):
        if frame.time >= when:
            looks.append(frame.time)
        return [replace(one, name="ball" if looks else "mug") for one in found]

    def draw(t):
        pixels = scene(MUG, swinging(t, "keys"))
        pixels[60:108, 140:188] = pixels[60:108, 140:188] * (0.65 if t >= when else 1)
        return pixels

    looks, engine.edit = [], edit
    results = list(memory.watch(film(2, draw)))
    assert times_with("mug", results)[-1] < looks[0] < when + 0.5
    assert identities(results) == {(1, "mug"), (2, "ball")}


def test_score_falls_as_soon_as_the_engine_gives_another_name(memory, engine):
    engine.edit = lambda found, frame: [replace(found[0], name="ball")] if frame.time else found
    results = list(memory.watch(film(3, lambda t: scene(swinging(t, "mug")))))
    later = [one for r in results if r.time >= engine.asked[1] for one in r.detections]
    assert later[0].name == "mug"
    assert later[0].score < 0.8


@pytest.mark.parametrize("slip", ["misses", "misnames"])
def test_name_does_not_flicker_when_the_engine_slips_once(memory, engine, slip):
    def edit(found, frame):
        if len(engine.asked) not in (2, 4):
            return found
        return [] if slip == "misses" else [replace(one, name="ball") for one in found]

    engine.edit = edit
    results = list(memory.watch(film(5, lambda t: scene(swinging(t, "mug")))))
    assert len(engine.asked) > 4
    assert len(times_with("mug", results)) == len(results)
    assert identities(results) == {(1, "mug")}


@pytest.mark.parametrize(("later", "is_kept"), [(0.45, True), (0.2, False)])
def test_borderline_thing_does_not_come_and_go_but_a_doubtful_one_goes(
    memory, engine, later, is_kept
):
    engine.edit = lambda found, frame: [replace(found[0], score=later if frame.time else 0.55)]
    results = list(memory.watch(film(5, lambda t: scene(swinging(t)))))
    assert bool(results[-1].detections) == is_kept


@pytest.mark.parametrize("first", [0.55, 0.95])
def test_score_is_the_engines_own_even_when_that_only_keeps_a_track(memory, engine, first):
    engine.edit = lambda found, frame: [replace(found[0], score=0.36 if frame.time else first)]
    results = memory.watch(film(4, lambda t: scene(swinging(t))))
    assert {found.score for result in results for found in result.detections} == {first, 0.36}


def test_name_is_given_up_when_two_key_frames_each_give_another(memory, engine):
    def edit(found, frame):
        return [replace(found[0], name=f"other {len(engine.asked)}")] if frame.time else found

    engine.edit = edit
    results = list(memory.watch(film(4, lambda t: scene(swinging(t, "mug")))))
    assert engine.asked[1] < times_with("mug", results)[-1] < engine.asked[2]


def test_name_that_the_engine_keeps_to_is_taken_up(memory, engine):
    engine.edit = lambda found, frame: [replace(found[0], name="ball")] if frame.time else found
    *_, last = memory.watch(film(3, lambda t: scene(swinging(t, "mug"))))
    assert identities([last]) == {(1, "ball")}


def test_passer_by_neither_takes_the_box_along_nor_changes_its_number(memory):
    results = list(memory.watch(film(4, lambda t: scene(MUG, coat=160 * t - 120))))
    assert identities(results) == identities(results[-1:]) == {(1, "mug")}
    assert all(f.box.iou(box_at(*MUG[1:])) > 0.5 for r in results for f in r.detections)


def test_copies_of_one_thing_have_numbers_of_their_own(memory):
    results = memory.watch(film(3, lambda t: scene(swinging(t, "mug"), swinging(-t, "mug", 100))))
    rows = {(f.track, f.box.y0 > 135) for result in results for f in result.detections}
    assert len(rows) == len({track for track, _ in rows}) == 2


def test_mask_travels_with_its_box(memory, engine):
    mask = np.tri(12, dtype=bool)
    engine.edit = lambda found, frame: [replace(one, mask=mask) for one in found]
    for result in memory.watch(film(0.5, lambda t: scene(swinging(t)))):
        assert np.array_equal(result.detections[0].mask, mask)


def test_every_frame_gives_what_find_does(memory, engine):
    engine.edit = lambda found, frame: found[: frame.index % 3]
    frames = list(film(1, lambda t: scene(swinging(t), MUG)))
    for frame, result in zip(frames, memory.watch(frames, every_frame=True), strict=True):
        assert all(found.track for found in result.detections)
        assert {replace(found, track=None) for found in result.detections} == {*memory.find(frame)}


def test_photos_are_never_tracked_however_alike(memory, tmp_path):
    photos = [scene(MUG), scene(), scene(("ball", *MUG[1:]))]
    paths = [tmp_path / f"{number}.png" for number in range(3)]
    for photo, path in zip(photos, paths, strict=True):
        Image.fromarray(photo).save(path)
    for source in tmp_path, paths, iter(paths), photos:
        results = list(memory.watch(source))
        assert [[f.name for f in r.detections] for r in results] == [["mug"], [], ["ball"]]
        assert source is photos or results[0].detections[0].track is None


def test_file_gives_the_same_answers_on_every_run(memory, tmp_path):
    frames = [frame.pixels for frame in film(2, lambda t: scene(swinging(t), coat=150 * t))]
    clip = write_video(tmp_path / "clip.mp4", frames, rate=RATE)
    first = list(memory.watch(clip))
    assert times_with("ball", first)
    assert list(memory.watch(clip)) == first


def test_lessons_from_elsewhere_show_up_even_in_a_still_scene(memory, monkeypatch):
    monkeypatch.setattr(amendments, "CHECK_SECONDS", 0)
    results = memory.watch(film(1, lambda t: scene(MUG, ("keys", 20, 20))))
    assert identities([next(results)]) == {(1, "mug")}
    other = Memory(memory.path)
    other.teach("keys", picture(COLOURS["keys"]))
    assert identities([next(results)]) == {(1, "mug"), (2, "keys")}
    other.rename("mug", "cup")
    other.forget("keys")
    assert identities([next(results)]) == {(1, "cup")}


def test_nothing_is_kept_of_frames_or_tracks_that_are_long_past(memory, engine):
    takes = [scene(("mug", 20, 20)), scene(("ball", 250, 170), backdrop=room(1) // 2), scene()]
    frames = film(10, lambda t: takes[round(t * RATE) % 3])
    held = []
    tracemalloc.start()
    for result in memory.watch(replace(frame, time=frame.index * 6.0) for frame in frames):
        if result.frame in (48, 198):
            gc.collect()
            held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert len(engine.asked) == 200
    assert held[1] - held[0] < 50_000
