"""What every engine promises, on rendered things whose true masks are known."""

from dataclasses import replace

import numpy as np
import pytest

import showtell
from showtell.core.box import Box
from showtell.core.evidence import Role, Shot, View
from showtell.core.frame import Frame
from showtell.core.job import SILENT
from showtell.demo import backdrops
from showtell.demo.scenes import Scene
from showtell.demo.solids import Pose
from showtell.demo.things import CAN, DUCK, MUG
from showtell.engines.protocol import Encoding
from showtell.engines.registry import load_engine

THINGS = MUG, CAN, DUCK
NAMES = [thing.name for thing in THINGS]


def staged(thing, x, y, turn):
    scene = Scene(backdrops.study()).place(thing, x, y, 190, Pose(turn, tip=14))
    return Frame.of(scene.pixels), Box(*scene.boxes[0][1])


@pytest.fixture(scope="module")
def shots():
    places = (200, 240, -25), (300, 260, -8), (380, 230, 8), (440, 270, 25)
    return [
        (index, Shot(frame, (View(box),)))
        for index, thing in enumerate(THINGS)
        for frame, box in (staged(thing, *place) for place in places)
    ]


@pytest.fixture(scope="module")
def later():
    return {thing.name: staged(thing, 330, 250, 0) for thing in THINGS}


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(name, marks=[pytest.mark.torch] * (name == "siamese"))
        for name in showtell.ENGINES
    ],
)
def engine(request):
    return load_engine(request.param).engine


@pytest.fixture(scope="module")
def encodings(engine, shots):
    return [Encoding(engine.encode(shot), (index,), (Role.IS,)) for index, shot in shots]


def fitted(engine, encodings):
    if not engine.per_object:
        return [engine.fit(encodings, SILENT)]
    return [
        engine.fit([replace(e, objects=(0,)) for e in encodings if e.objects == (index,)], SILENT)
        for index in range(len(NAMES))
    ]


@pytest.fixture(scope="module")
def models(engine, encodings):
    return fitted(engine, encodings)


@pytest.fixture(scope="module")
def detector(engine, models):
    return engine.detector(models, NAMES)


def assert_same(first, second):
    assert first.keys() == second.keys()
    for name in first:
        np.testing.assert_array_equal(first[name], second[name])


def test_both_stages_give_plain_arrays_and_the_same_ones_every_time(
    engine, shots, encodings, models
):
    assert_same(engine.encode(shots[0][1]), encodings[0].arrays)
    for again, model in zip(fitted(engine, encodings), models, strict=True):
        assert_same(again, model)
    assert not any(a.dtype.hasobject for a in (*models[0].values(), *encodings[0].arrays.values()))


@pytest.mark.parametrize("name", NAMES)
def test_taught_thing_is_the_best_guess_where_it_stands(detector, later, name):
    frame, box = later[name]
    found = detector.find(frame)
    assert found[0].name == name
    assert found[0].box.iou(box) > 0.3
    assert [d.score for d in found] == sorted((d.score for d in found), reverse=True)
    for detection in found:
        assert 0 <= detection.score <= 1
        assert detection.box.area > 0
        assert detection.box.clipped(*frame.size) == detection.box


@pytest.mark.parametrize("name", NAMES)
def test_given_box_gets_its_name_and_keeps_its_place(detector, later, name):
    frame, box = later[name]
    named = detector.name_box(frame, box)
    assert (named.name, named.box) == (name, box)


def test_boxes_refer_to_the_full_size_picture_when_the_pixels_are_smaller(detector, later):
    frame, _ = later[MUG.name]
    plain, large = detector.find(frame)[0], detector.find(replace(frame, size=(1920, 1440)))[0]
    assert large.box == pytest.approx(plain.box.scaled(3, 3))


def test_empty_room_gets_silence(detector):
    found = detector.find(Frame.of(backdrops.study()))
    assert [d for d in found if d.score >= showtell.DEFAULT_THRESHOLD] == []


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 2), (31, 17), (480, 640)])
def test_flat_picture_of_any_shape_gets_silence(detector, shape):
    frame = Frame.of(np.full((*shape, 3), 128, np.uint8))
    assert [d for d in detector.find(frame) if d.score >= showtell.DEFAULT_THRESHOLD] == []
    assert detector.name_box(frame, Box(0, 0, *frame.size)).score < showtell.DEFAULT_THRESHOLD


@pytest.mark.parametrize("box", [Box(0, 0, 640, 480), Box(5, 5, 7, 7), Box(0, 200, 640, 202)])
def test_odd_box_beside_an_ignored_one_can_be_learned(engine, later, box):
    frame, true_box = later[CAN.name]
    shot = Shot(frame, (View(box), View(true_box, role=Role.IGNORE)))
    encoding = Encoding(engine.encode(shot), (0, -1), (Role.IS, Role.IGNORE))
    detector = engine.detector([engine.fit([encoding], SILENT)], ["odd"])
    assert detector.name_box(frame, box).name == "odd"
    assert all(0 <= detection.score <= 1 for detection in detector.find(frame))


@pytest.mark.parametrize("role", [Role.IS, Role.IS_NOT])
def test_answer_which_leaves_no_background_can_be_learned(engine, encodings, later, role):
    frame, box = later[MUG.name]
    shot = Shot(frame, (View(box, role=role), View(Box(0, 0, *frame.size), role=Role.IGNORE)))
    answer = Encoding(engine.encode(shot), (0, 0), (role, Role.IGNORE))
    # Alone, as when the thing was first named in an answer; else beside one taught view.
    model = engine.fit([answer] if role is Role.IS else [encodings[0], answer], SILENT)
    assert 0 <= engine.detector([model], [MUG.name]).name_box(frame, box).score <= 1
