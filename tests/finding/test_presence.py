"""Appeared, left and unavailable, from rendered clips."""

import cv2
import numpy as np
import pytest

from showtell import InputError, Presence, Result
from tests.finding.stage import HEIGHT, ROOM, WIDTH, film, infrared, room, scene

MUG = "mug", 140, 90


@pytest.fixture
def events(memory):
    def events(seconds, draw, **options):
        presence = Presence(**{"linger": 2} | options)
        with memory.follow() as follower:
            results = (follower.push(frame, frame.time, wait=True) for frame in film(seconds, draw))
            return [(e.kind, e.name, e.time) for r in results for e in presence.update(r)]

    return events


def at(time):
    return pytest.approx(time + 0.25, abs=0.3)


def test_thing_that_is_taken_away_has_left_after_the_linger(events):
    assert events(6, lambda t: scene(MUG) if 1 <= t < 3 else scene()) == [
        ("appeared", "mug", at(1)),
        ("left", "mug", at(5)),
    ]


def test_someone_who_stops_in_front_of_it_for_longer_than_the_linger_is_no_left(events):
    def draw(t):
        return scene(MUG, coat=np.interp(t, [1, 2, 7, 8], [-120, 104, 104, WIDTH]))

    assert events(11, draw) == [("appeared", "mug", 0)]


def test_thing_that_is_gone_when_they_move_on_has_left(events):
    def draw(t):
        return scene(*[MUG][: t < 4], coat=np.interp(t, [1, 2, 6, 6.5], [-120, 104, 104, WIDTH]))

    assert events(9, draw)[1:] == [("left", "mug", at(8.1))]


def test_thing_that_the_camera_turns_away_from_has_left(events):
    wide = scene(MUG, backdrop=room(width=2 * WIDTH))
    found = events(6, lambda t: wide[:, round(np.interp(t, [1, 3], [0, WIDTH])) :][:, :WIDTH])
    assert found[1:] == [("left", "mug", at(4))]


@pytest.mark.parametrize("pixels", [4, 8, 14, 25, 60, 150])
@pytest.mark.parametrize("seconds", [0.01, 1])
def test_thing_taken_as_the_camera_is_moved_has_left(events, pixels, seconds):
    wide = room(width=2 * WIDTH)
    wide[:, :70] = wide[:70] = wide[190:] = 180  # Bare walls look the same after the move.

    def draw(t):
        left = round(np.interp(t, [2, 2 + seconds], [0, pixels]))
        return scene(*[MUG][: t < 2], backdrop=wide)[:, left : left + WIDTH]

    [(kind, _, time)] = events(6, draw)[1:]
    assert kind == "left" and 4 <= time <= 5.5


@pytest.mark.parametrize("wall", [infrared(room(3)), np.full_like(ROOM, 150)], ids=["busy", "bare"])
def test_grey_wall_that_the_camera_turns_to_is_not_infrared(events, wall):
    assert events(6, lambda t: scene(MUG) if t < 2 else wall)[1:] == [("left", "mug", at(4))]


def test_someone_in_front_of_it_is_no_left_though_the_camera_is_nudged(events):
    wide = scene(MUG, backdrop=room(width=2 * WIDTH))

    def draw(t):
        view = wide[:, 6 * (t > 3) :][:, :WIDTH]
        return scene(backdrop=view, coat=np.interp(t, [1, 2], [-120, 104]))

    assert events(7, draw) == [("appeared", "mug", 0)]


def test_dark_is_unavailable_and_nothing_leaves_meanwhile(events):
    assert events(9, lambda t: scene(MUG) // (30 if 1 <= t < 6 else 1)) == [
        ("appeared", "mug", 0),
        ("unavailable", None, at(2)),
        ("available", None, at(6)),
    ]


def exposed(pixels, gain, black=0, noise=0, time=0):
    grain = np.random.default_rng(round(100 * time)).normal(0, noise, (HEIGHT, WIDTH, 1))
    return (pixels * gain + black + grain).clip(0, 255).astype(np.uint8)


def with_screen(pixels, seed=5):
    pixels[10:130, 200:310] = room(seed)[:120, :110]
    return pixels


def mottled(rows, columns, time):
    coarse = np.random.default_rng(round(100 * time)).normal(30, 4, (rows, columns))
    smooth = cv2.resize(coarse, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    return exposed(smooth[..., None], np.array([1.1, 0.9, 1.3]), 0, 1, time)


DARKS = {
    "denoised": lambda t: mottled(30, 40, t),
    "banded": lambda t: mottled(60, 1, t),
    "grey": lambda t: exposed(scene(MUG), 0, 34, 3, t),
    "grainy": lambda t: exposed(scene(MUG), 0.02, 110, 20, t),
    "finger on the lens": lambda t: exposed(
        np.linspace((50, 15, 5), (115, 65, 45), WIDTH), 1, 0, 2
    ),
    "lit screen": lambda t: with_screen(exposed(scene(MUG), 0.02, 8, 2, t), seed=int(t)),
}


@pytest.mark.parametrize("dark", DARKS)
def test_dark_that_is_not_black_is_unavailable_too(events, dark):
    assert events(8, lambda t: DARKS[dark](t) if 1 <= t < 5 else scene(MUG)) == [
        ("appeared", "mug", 0),
        ("unavailable", None, at(2)),
        ("available", None, at(5)),
    ]


def test_thing_taken_in_the_dark_has_left_once_the_light_is_back(events):
    found = events(8, lambda t: scene(MUG) if t < 1 else DARKS["grey"](t) if t < 4 else scene())
    assert found[2:] == [("available", None, at(4)), ("left", "mug", at(6))]


def test_thing_in_the_dark_stays_while_another_is_seen_by_the_screen(events):
    def draw(t):
        return scene(("ball", 230, 40), backdrop=DARKS["lit screen"](t) if t > 1 else scene(MUG))

    assert [kind for kind, _, _ in events(6, draw)] == ["appeared"] * 2


@pytest.mark.parametrize("noise", [2, 12])
def test_nothing_leaves_through_a_slow_dusk_and_dawn(events, noise):
    def draw(t):
        night = np.interp(t, [1, 9, 10, 18], [0, 1, 1, 0])
        return exposed(scene(MUG), 0.01**night, 3 * noise * night, noise * night, t)

    found = events(19, draw, linger=0.5)
    assert [kind for kind, _, _ in found] == ["appeared", "unavailable", "available"]


@pytest.mark.parametrize("gain", [0.6, 0.25], ids=["found", "too dim for the engine"])
def test_thing_taken_from_a_dim_room_has_left(events, gain):
    found = events(8, lambda t: exposed(scene(*[MUG][: t < 5]), gain if t > 1 else 1, 0, 1, t))
    assert found == [("appeared", "mug", 0), ("left", "mug", at(7))]


@pytest.mark.parametrize("level", [0, 12, 40])
def test_thing_taken_from_a_black_cloth_has_left(events, level):
    cloth = np.full_like(ROOM, level)
    found = events(6, lambda t: exposed(scene(*[MUG][: t < 2], backdrop=cloth), 1, 0, 2, t))
    assert found == [("appeared", "mug", 0), ("left", "mug", at(4))]


def test_change_to_infrared_is_no_left_but_taking_it_by_night_is(events):
    def draw(t):
        return scene(MUG) if t < 1 else infrared(scene(MUG) if t < 7 else scene())

    assert events(10, draw) == [("appeared", "mug", 0), ("left", "mug", at(9))]


def test_only_what_is_in_the_zone_counts(events):
    found = events(7, lambda t: scene(("mug", 40 * t, 90), ("ball", 9, 9)), zone=(64, 60, 144, 240))
    assert found == [("appeared", "mug", at(1)), ("left", "mug", at(5))]


def test_dropped_source_is_unavailable_once_and_its_time_does_not_count(memory):
    presence = Presence(linger=2)
    with memory.follow() as follower:
        results = [
            follower.push(scene(MUG), 0, wait=True),
            follower.push(ROOM, 1, wait=True),
            *[Result("door", 2, 2, [], error="No picture.")] * 2,
            *(follower.push(ROOM, time, wait=True) for time in (50, 51, 52)),
        ]
    kinds = [[event.kind for event in presence.update(result)] for result in results]
    assert kinds == [["appeared"], [], ["unavailable"], [], ["available"], [], ["left"]]
    assert (presence.present, presence.available) == ({}, True)


@pytest.mark.parametrize("wrong", [{"linger": -1}, {"linger": np.nan}, {"zone": (9, 0, 1, 5)}])
def test_senseless_linger_or_zone_is_refused(wrong):
    with pytest.raises(InputError):
        Presence(**wrong)
