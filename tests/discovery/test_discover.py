"""`Memory.discover` with the default engine."""

import shutil
from itertools import chain

import pytest

import showtell
from showtell import Box
from showtell.discovery import stretches
from showtell.engines.patches.engine import PatchesEngine

pytestmark = pytest.mark.slow


def names_on(scene, detections):
    """The name given to each true box, from left to right."""
    return [
        next((one.name for one in detections if one.box.iou(Box(*box)) > 0.5), None)
        for _, box in scene.boxes
    ]


@pytest.fixture(scope="module")
def discovered(tmp_path_factory, clip):
    results = []
    with showtell.Memory(tmp_path_factory.mktemp("discovered") / "memory.db") as memory:
        return memory.path, memory.discover(clip, on_result=results.append), results


@pytest.fixture
def memory(tmp_path, discovered):
    with showtell.Memory(shutil.copy(discovered[0], tmp_path)) as copy:
        yield copy


def test_it_finds_the_things_and_not_the_wall_or_the_shelf(discovered, memory):
    outcome = discovered[1]
    assert [(one.name, one.new) for one in outcome.things] == [(f"thing-{n}", True) for n in "123"]
    assert [one.named for one in memory.objects()] == [False] * 3
    assert outcome.sheet.exists()


def test_each_thing_keeps_one_name_of_its_own_even_beside_its_double(discovered, shelf):
    results = discovered[2]
    assert [result.frame for result in results] == [0, 10, 20, 30]
    names = [names_on(shelf[result.frame], result.detections) for result in results]
    assert sorted(names[0]) == ["thing-1", "thing-2", "thing-3"]
    assert names == [names[0]] * 4


def test_renamed_thing_is_found_like_any_other_and_the_rest_can_be_cleared(
    discovered, memory, shelf
):
    left, mug, right = names_on(shelf[0], discovered[2][0].detections)
    memory.rename(mug, "my mug")
    assert sorted(memory.forget_unnamed()) == sorted([left, right])
    assert names_on(shelf[15], memory.find(shelf[15].pixels)) == [None, "my mug", None]


def test_seeing_the_things_again_adds_no_twins_even_of_doubles(memory, shelf):
    mirrored = [scene.pixels[:, ::-1] for scene in shelf[:11]]
    outcome = memory.discover(mirrored)
    assert [(one.new, one.frames) for one in outcome.things] == [(False, 2)] * 3
    assert len(memory.objects()) == 3


def test_taught_thing_is_reported_by_its_name_and_left_as_it_was(tmp_path, shelf):
    results = []
    with showtell.Memory(tmp_path / "memory.db") as memory:
        memory.teach("my mug", shelf[25].pixels, box=shelf[25].boxes[1][1])
        before = memory.views("my mug")
        outcome = memory.discover([scene.pixels for scene in shelf[:11]], on_result=results.append)
        assert memory.views("my mug") == before
    new = {one.name: one.new for one in outcome.things}
    assert new == {"thing-1": True, "thing-2": True, "my mug": False}
    assert names_on(shelf[0], results[0].detections)[1] == "my mug"


def test_endless_frames_are_learned_stretch_by_stretch_and_a_failure_loses_only_the_last(
    tmp_path, shelf, bare_shelf, monkeypatch
):
    def unplugged():
        raise ConnectionError
        yield

    monkeypatch.setattr(stretches, "GIVEN_STRETCH", 11)
    monkeypatch.setattr(stretches, "SHORTEST_TAIL", 11)
    mug_alone = [scene.pixels[:, 110:210] for scene in bare_shelf[:11] + shelf[:11]]
    with showtell.Memory(tmp_path / "memory.db") as memory:
        with pytest.raises(ConnectionError):
            memory.discover(chain(mug_alone, unplugged()))
        assert [one.name for one in memory.objects()] == ["thing-1"]


def test_cancelling_saves_nothing(tmp_path, clip):
    stages = []
    with showtell.Memory(tmp_path / "memory.db") as memory:
        with pytest.raises(showtell.CancelledError):
            memory.discover(
                clip,
                progress=lambda stage, *_: stages.append(stage),
                cancel=lambda: "Looking for things" in stages,
            )
        assert memory.objects() == []


def test_discovering_one_thing_fits_it_once_and_no_known_object_again(tmp_path, shelf, monkeypatch):
    fits, fit = [], PatchesEngine.fit
    with showtell.Memory(tmp_path / "memory.db") as memory:
        memory.teach("duck", shelf[25].pixels, box=shelf[25].boxes[0][1])
        monkeypatch.setattr(PatchesEngine, "fit", lambda *a: fits.append(a) or fit(*a))
        mug_alone = [scene.pixels[:, 110:210] for scene in shelf[:11]]
        assert [one.name for one in memory.discover(mug_alone).things] == ["thing-1"]
        assert [one.name for one in memory.find(mug_alone[5])] == ["thing-1"]
    assert len(fits) == 1


def test_interrupted_discovery_names_the_things_that_it_has_saved(tmp_path, clip, caplog):
    def interrupt(result):
        raise KeyboardInterrupt

    with showtell.Memory(tmp_path / "memory.db") as memory:
        with pytest.raises(KeyboardInterrupt):
            memory.discover(clip, on_result=interrupt)
        assert len(memory.objects()) == 3
    assert 'learned of "thing-1", "thing-2", "thing-3".' in caplog.text


def test_naming_a_thing_by_its_box_makes_no_second_object(memory, shelf):
    scene = shelf[15]
    memory.correct(scene.pixels, box=scene.boxes[1][1], is_="mug")
    assert len(memory.objects()) == 3
    memory.undo_correction()
    memory.teach("cup", scene.pixels, box=scene.boxes[1][1])
    assert len(memory.objects()) == 3
    assert names_on(shelf[5], memory.find(shelf[5].pixels))[1] == "cup"


@pytest.mark.parametrize("meanwhile", ["discover", "teach"])
def test_thing_that_another_process_saves_meanwhile_is_not_saved_twice(tmp_path, shelf, meanwhile):
    mug_alone = [scene.pixels[:, 110:210] for scene in shelf[:11]]
    with showtell.Memory(tmp_path / "memory.db") as memory, showtell.Memory(memory.path) as other:

        def overtake(stage, *_):
            if stage != "Saving the things" or other.objects():
                return
            if meanwhile == "discover":
                other.discover(mug_alone)
            else:
                other.teach("mug", shelf[5].pixels, box=shelf[5].boxes[1][1])

        outcome = memory.discover(mug_alone, progress=overtake)
        [saved] = memory.objects()
    assert [(one.name, one.new) for one in outcome.things] == [(saved.name, False)]
