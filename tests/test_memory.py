"""The library as a program uses it, with a small engine that knows things by their colour."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from PIL import Image

import showtell
from showtell import (
    CancelledError,
    InputError,
    LessonError,
    Memory,
    ModelError,
    ObjectInfo,
    UnknownObjectError,
)
from showtell.engines import registry
from testbed.clips import write_video
from testbed.colours import BLUE, GREEN, LEFT, RED, RIGHT, install_engine, picture, write_coco
from testbed.memories import save, shot


@pytest.fixture
def no_model(memory, monkeypatch):
    def load(folder):
        raise ModelError(f"No model in {folder}.")

    monkeypatch.setitem(registry._LOADERS, "patches", load)


@pytest.fixture
def labels(tmp_path):
    both = [("mug", LEFT, False), ("ball", RIGHT, False)]
    crowded = [("mug", LEFT, False), ("leaves", RIGHT, True)]
    return write_coco(
        tmp_path / "labels", [(picture(RED, BLUE), both), (picture(RED, GREEN), crowded)]
    )


def clip(colour, frames=3):
    return [picture(colour, seed=seed) for seed in range(frames)]


def names(detections):
    return sorted(detection.name for detection in detections)


def test_taught_object_is_found_in_a_file_an_array_or_an_image(memory, tmp_path):
    taught = memory.teach("mug", clip(RED))
    assert (taught.name, taught.kind, taught.views, taught.total_views) == ("mug", "wave", 3, 3)
    scene = picture(GREEN, RED)
    Image.fromarray(scene).save(tmp_path / "scene.png")
    for given in (scene, Image.fromarray(scene), tmp_path / "scene.png"):
        assert [(found.name, found.box) for found in memory.find(given)] == [("mug", RIGHT)]


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("rtsp://me:secret@127.0.0.1:1/a", "stream"),
        ("0", "camera"),
        (".", "folder"),
        ("a.mp4", "video"),
    ],
)
def test_what_is_no_picture_gets_advice_that_suits_the_call(
    memory, tmp_path, monkeypatch, source, kind
):
    monkeypatch.chdir(tmp_path)
    write_video("a.mp4", [picture(RED)])
    memory.teach("mug", clip(RED))
    with pytest.raises(InputError, match=rf"is a {kind}, not a picture. Use watch\(\)"):
        memory.find(source)
    with pytest.raises(InputError, match=f"is a {kind}, not a picture. Give one picture") as caught:
        memory.correct(source, is_not="mug", point=(3, 3))
    assert "secret" not in str(caught.value)


def test_teaching_a_known_name_adds_a_lesson(memory, tmp_path):
    Image.fromarray(picture(GREEN)).save(tmp_path / "back.png")
    first, second = memory.teach("mug", clip(RED)), memory.teach("mug", tmp_path / "back.png")
    assert (second.views, second.total_views) == (1, 4)
    assert memory.objects() == [ObjectInfo("mug", views=4, lessons=2, named=True)]
    old, new = memory.lessons("mug")
    assert (old.id, old.views, new.id, new.kind) == (first.lesson, 3, second.lesson, "photos")
    assert new.source.endswith("back.png")
    assert abs(datetime.now(UTC) - new.created) < timedelta(hours=1)


def test_lesson_can_be_picked_again_before_it_is_saved(memory):
    lesson = memory.prepare(picture(RED, BLUE))
    assert not memory.path.exists()
    memory.save("ball", lesson.repick(point=RIGHT.centre))
    memory.teach("mug", picture(RED, GREEN), box=LEFT)
    assert [(d.name, d.box) for d in memory.find(picture(BLUE))] == [("ball", LEFT)]


def test_lookalike_is_pointed_out_but_not_the_object_itself(memory):
    assert memory.teach("mug", clip(RED)).resembles == []
    assert memory.teach("ball", clip(BLUE)).resembles == []
    assert memory.teach("mug", clip(RED)).resembles == []
    assert memory.teach("leaf", [picture(RED), *clip(GREEN, 2)]).resembles == []
    assert memory.teach("cup", clip((35, 35, 215))).resembles == ["ball"]


def test_empty_lesson_is_refused_by_name_and_nothing_is_saved(memory):
    with pytest.raises(LessonError, match=r'Could not teach "mug": Nothing .* Nothing was saved'):
        memory.teach("mug", clip(None))
    assert not memory.path.exists()


@pytest.mark.parametrize(("name", "hints"), [(" ", {}), ("mug", {"not_point": (9, 9)})])
def test_bad_arguments_are_refused_before_recording(memory, name, hints):
    frames = iter(clip(RED))
    with pytest.raises(InputError):
        memory.teach(name, frames, **hints)
    assert len(list(frames)) == 3


def test_missing_model_fails_before_anything_is_recorded_or_saved(memory, no_model, labels):
    memory, frames = Memory(memory.path, model="my-models"), iter(clip(RED))
    for call in (
        lambda: memory.teach("mug", frames),
        lambda: memory.import_labels(labels),
        lambda: memory.set_engine("patches"),
    ):
        with pytest.raises(ModelError, match="my-models"):
            call()
    assert len(list(frames)) == 3
    assert not memory.path.exists()


def test_empty_memory_finds_nothing_and_says_why_once_without_a_model(memory, no_model, caplog):
    assert memory.find(picture(RED)) == []
    assert [result.detections for result in memory.watch(clip(RED))] == [[], [], []]
    assert caplog.text.count("knows no objects yet") == 1


def test_listing_renaming_and_forgetting_need_no_model(memory, no_model):
    save(memory.path, [shot("mug"), shot("ball", BLUE)])
    memory.rename("mug", "cup")
    memory.forget("ball")
    assert memory.contact_sheet("cup").exists()
    assert [info.name for info in memory.objects()] == ["cup"]


@pytest.mark.parametrize("interrupt", [False, True])
def test_stopping_at_any_step_either_raises_and_saves_nothing_or_returns(
    tmp_path, engine, interrupt
):
    outcomes, steps = set(), []
    Memory(tmp_path / "count.db").teach("mug", clip(RED, 2), progress=lambda *s: steps.append(s))
    for last in range(len(steps)):
        memory, asked = Memory(tmp_path / f"{last}.db"), iter(range(last))

        def cancel(asked=asked):
            stop = next(asked, None) is None
            if stop and interrupt:
                raise KeyboardInterrupt
            return stop

        try:
            memory.teach("mug", clip(RED, 2), cancel=cancel)
            expected = ["mug"]
        except (CancelledError, KeyboardInterrupt):
            expected = []
        assert names(memory.find(picture(RED))) == expected
        outcomes.add(len(expected))
    assert outcomes == {0, 1}


def test_saved_lesson_is_reported_as_saved_whatever_fails_afterwards(
    memory, engine, monkeypatch, caplog
):
    def out_of_memory(shot):
        raise MemoryError("no room")

    monkeypatch.setattr(engine, "encode", out_of_memory)
    memory.path.with_name("memory.db.sheets").write_text("in the way")
    taught = memory.teach("mug", clip(RED))
    assert (taught.views, taught.sheet) == (3, None)
    assert "no room" in caplog.text and "contact sheet" in caplog.text


def test_contact_sheet_is_beside_the_memory_and_not_named_after_the_object(memory, tmp_path):
    taught = memory.teach("../mug", clip(RED, 1))
    memory.teach("../mug", clip(GREEN, 9))
    whole, part = memory.contact_sheet("../mug"), memory.contact_sheet("../mug", taught.lesson)
    assert part == taught.sheet
    assert whole.parent == tmp_path.resolve() / "memory.db.sheets" and "mug" not in whole.name
    with Image.open(whole) as large, Image.open(part) as small:
        assert large.width * large.height > small.width * small.height


def test_import_is_one_lesson_and_crowds_are_not_objects(memory, engine, labels):
    imported = memory.import_labels(labels)
    assert (imported.pictures, imported.views) == (2, {"mug": 2, "ball": 1})
    assert [(each.id, each.kind) for each in memory.lessons("ball")] == [
        (imported.lessons[0], "import")
    ]
    assert len(engine.fitted) == 1
    assert names(memory.find(picture(BLUE, GREEN))) == ["ball"]


def test_import_with_one_cut_off_picture_saves_nothing(memory, labels):
    last = labels.with_name("1.png")
    last.write_bytes(last.read_bytes()[:500])
    with pytest.raises(InputError, match=r"1\.png.*Nothing was saved"):
        memory.import_labels(labels)
    assert not memory.path.exists()


def test_threshold_and_only_choose_what_is_reported(memory, labels):
    memory.import_labels(labels)
    scene = picture(RED, BLUE)
    assert names(memory.find(scene, only="mug")) == ["mug"]
    assert names(memory.find(scene, only=iter(["mug", "ball"]))) == ["ball", "mug"]
    assert (len(memory.find(picture())), len(memory.find(picture(), threshold=0))) == (0, 2)
    with pytest.raises(UnknownObjectError, match=r'"leaves"\. It knows "ball", "mug"'):
        memory.watch(scene, only=["mug", "leaves"])
    for threshold in (-0.1, 50, float("nan")):
        with pytest.raises(InputError, match="from 0 to 1"):
            memory.find(scene, threshold=threshold)


def test_watch_goes_on_past_an_unreadable_file(memory, tmp_path):
    memory.teach("mug", picture(RED))
    folder = tmp_path / "photos"
    folder.mkdir()
    (folder / "1.jpg").write_text("not a picture")
    Image.fromarray(picture(RED)).save(folder / "2.png")
    bad, good = memory.watch(folder)
    assert bad.error and bad.source.endswith("1.jpg") and bad.detections == []
    assert (good.error, names(good.detections), good.picture.size) == (None, ["mug"], (64, 48))


def test_watch_follows_what_others_teach_and_forget(memory):
    results, other = memory.watch(clip(RED)), Memory(memory.path)
    assert names(next(results).detections) == []
    other.teach("mug", picture(RED))
    assert names(next(results).detections) == ["mug"]
    other.forget("mug")
    last = next(results)
    assert (last.frame, last.detections) == (2, [])


def test_watch_can_be_cancelled(memory):
    seen = []
    with pytest.raises(CancelledError):
        for result in memory.watch(clip(RED, 9), cancel=lambda: len(seen) == 2):
            seen.append(result.frame)
    assert seen == [0, 1]


def test_first_lesson_records_the_engine_and_an_override_does_not_change_it(memory, monkeypatch):
    install_engine(monkeypatch, "other")
    Memory(memory.path, engine="other").teach("mug", picture(RED))
    overriding = Memory(memory.path, engine="patches")
    overriding.teach("ball", picture(BLUE))
    assert (memory.engine, overriding.engine) == ("other", "patches")
    with pytest.raises(InputError, match="Choose from"):
        Memory(memory.path, engine="sift")


def test_changing_engine_needs_no_teaching_and_a_cancelled_change_is_none(memory, monkeypatch):
    other = install_engine(monkeypatch, "other")
    memory.teach("mug", picture(RED))
    with pytest.raises(CancelledError):
        memory.set_engine("other", cancel=lambda: True)
    assert memory.engine == "patches"
    memory.set_engine("other")
    assert (len(other.encoded), len(other.fitted)) == (1, 1)
    assert names(memory.find(picture(RED))) == ["mug"]
    assert (memory.engine, len(other.fitted)) == ("other", 1)


def test_importing_and_listing_load_no_heavy_library(memory):
    save(memory.path, [shot("mug")])
    script = (
        "import showtell, sys; showtell.Memory(sys.argv[1]).objects();"
        "print(*{'numpy', 'PIL', 'cv2', 'av', 'onnxruntime', 'scipy'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script, memory.path], text=True)
    assert output.strip() == ""


def test_every_exported_name_exists():
    assert [name for name in showtell.__all__ if not hasattr(showtell, name)] == []
    assert not hasattr(showtell, "no_such_name")


@pytest.mark.parametrize(
    "where",
    [
        {"box": (1, 2, 3)},
        {"box": "1,2,3,4"},
        {"point": (1, 2, 3)},
        {"point": (float("nan"), 2)},
        {"point": [(1, 2), (3,)]},
        {"point": 5},
        {"not_point": (1, 2)},
    ],
)
def test_malformed_place_gets_a_clear_error(memory, where):
    with pytest.raises(InputError, match=r"(box|point) (is|that takes away)"):
        memory.prepare(picture(RED), **where)


def test_places_may_be_arrays(memory):
    for where in {"point": np.array(RIGHT.centre)}, {"box": np.array(RIGHT, np.float32)}:
        assert memory.outline(picture(RED, BLUE), **where).box == RIGHT
