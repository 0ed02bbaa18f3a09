"""Answers come from the evidence alone, and the caches only save time."""

import io
import itertools
import zlib

import numpy as np
import pytest

from showtell import Frame, Memory
from showtell.core.evidence import Role, Shot, View
from testbed.colours import BLUE, GREEN, LEFT, RED, RIGHT, picture
from testbed.memories import delete_caches, locked, save, shot, sql

SCENE = picture(RED, BLUE, seed=99)


@pytest.fixture
def answer(memory, engine):
    """What a memory of two objects finds. The engine's notes start afresh."""
    memory.teach("mug", [picture(RED, seed=seed) for seed in range(3)])
    memory.teach("ball", picture(BLUE))
    engine.encoded.clear()
    engine.fitted.clear()
    found = memory.find(SCENE)
    assert len(found) == 2
    return found


def test_first_find_after_teaching_only_reads_the_cached_model(answer, path, engine):
    sql(path, "DELETE FROM cached_studies")
    assert Memory(path).find(SCENE) == answer
    assert engine.encoded == engine.fitted == []


def test_teaching_encodes_only_the_new_lesson(answer, path, engine):
    Memory(path).teach("leaf", picture(GREEN))
    assert (len(engine.encoded), len(engine.fitted)) == (1, 1)


def test_deleting_the_caches_changes_no_answer(answer, path, engine):
    model = engine.models[-1]
    delete_caches(path)
    assert Memory(path).find(SCENE) == answer
    assert engine.models[-1] == model
    assert len(engine.encoded) == 4


def test_new_engine_version_replaces_the_old_caches(answer, path, engine):
    engine.version = "2"
    assert Memory(path).find(SCENE) == answer
    assert len(engine.encoded) == 4
    engine.version = "1"
    assert Memory(path).find(SCENE) == answer
    assert len(engine.encoded) == 8


@pytest.mark.parametrize("damage", ["x''", "'text'", "substr(arrays, 1, 40)", "7"])
def test_damaged_cache_entry_repairs_itself(answer, path, engine, damage):
    sql(path, f"UPDATE cached_models SET arrays = {damage}")
    sql(path, f"UPDATE cached_studies SET arrays = {damage} WHERE rowid = 1")
    assert Memory(path).find(SCENE) == Memory(path).find(SCENE) == answer
    assert (len(engine.encoded), len(engine.fitted)) == (1, 1)


def test_pickled_cache_entry_is_never_loaded(answer, path, engine):
    buffer = io.BytesIO()
    np.savez(buffer, rows=np.array([{"needs": "pickle"}]))
    data = buffer.getvalue()
    sql(path, "UPDATE cached_models SET checksum = ?, arrays = ?", zlib.crc32(data), data)
    assert Memory(path).find(SCENE) == answer


def test_find_works_while_another_writer_holds_the_lock(answer, path, engine):
    delete_caches(path)
    with locked(path, "IMMEDIATE"):
        assert Memory(path).find(SCENE) == answer
    assert len(engine.encoded) == 4


def test_running_detector_keeps_answering_during_a_long_commit(answer, memory, path):
    with locked(path, "EXCLUSIVE"):
        assert memory.find(SCENE) == answer


def test_neither_teaching_order_nor_names_reach_the_engine(tmp_path, engine):
    # The first two share a view, so only their other views can settle their order.
    lessons = [[(RED, 0), (RED, 1)], [(RED, 0), (GREEN, 2)], [(BLUE, 3)]]
    seen = set()
    for trial, order in enumerate(itertools.permutations(range(3))):
        path, names = tmp_path / f"{trial}.db", ["abc"[place] for place in order]
        for lesson in order:
            save(path, [shot(names[lesson], *each) for each in lessons[lesson]])
        found = Memory(path).find(SCENE)
        answer = [(names.index(one.name), one.score, one.box) for one in found]
        assert len(answer) == 2
        seen.add(repr((engine.models[-1], answer)))
    assert len(seen) == 1


def test_engine_sees_nothing_that_the_cache_key_leaves_out(memory, path, engine):
    save(path, [shot("mug")])
    memory.find(SCENE)
    (seen,) = engine.encoded
    assert {(f.source, f.index, f.time) for f in (seen.frame, *seen.following)} == {("", 0, 0)}
    assert (seen.views[0].name, len(seen.following)) == ("", 2)


def test_lessons_on_one_picture_pool_their_views_and_repeats_count_once(memory, path, engine):
    frame = Frame.of(SCENE)
    crowd = View(RIGHT, None, Role.IGNORE, "crowd")
    for views in ([View(RIGHT, name="ball"), crowd], *[[View(LEFT, name="mug")]] * 2):
        save(path, [Shot(frame, tuple(views))])
    assert {found.box: found.name for found in memory.find(SCENE)} == {LEFT: "mug", RIGHT: "ball"}
    ((encoding,),) = engine.fitted
    views = sorted(zip(encoding.objects, encoding.roles, strict=True))
    assert views == [(-1, Role.IGNORE), (0, Role.IS), (1, Role.IS)]


@pytest.mark.parametrize("stage", ["encode", "fit"])
def test_work_under_way_does_not_bring_back_what_is_forgotten(path, engine, monkeypatch, stage):
    both = (View(LEFT, name="mug"), View(RIGHT, name="ball"))
    save(path, [Shot(Frame.of(SCENE), both)])
    work, made = getattr(engine, stage), []

    def overtaken(*arguments):
        monkeypatch.setattr(engine, stage, work)
        result = work(*arguments)
        made.extend(array.tobytes() for array in result.values())
        Memory(path).forget("mug")
        return result

    monkeypatch.setattr(engine, stage, overtaken)
    Memory(path).set_engine("patches")
    (of_the_mug,) = made
    assert of_the_mug not in path.read_bytes()


def test_find_survives_losing_the_pictures_it_was_about_to_encode(memory, path):
    save(path, [shot("mug", RED), shot("ball", BLUE)])

    def forget_once(stage, done, total):
        if len(memory.objects()) == 2:
            Memory(path).forget("mug")

    (result,) = memory.watch(SCENE, progress=forget_once)
    assert [found.name for found in result.detections] == ["ball"]


def test_running_detector_notices_a_memory_that_was_deleted_and_made_again(memory, path):
    save(path, [shot("mug")])
    assert memory.find(SCENE)[0].name == "mug"
    path.unlink()
    save(path, [shot("cup")])
    assert memory.find(SCENE)[0].name == "cup"
