"""Choosing questions and saving answers, with an engine that knows things by their colour."""

import shutil
import sqlite3
import threading
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from showtell import (
    Box,
    CancelledError,
    Detection,
    Frame,
    InputError,
    Memory,
    Recount,
    UnknownObjectError,
)
from showtell.core.evidence import Role
from showtell.teaching import doubts
from showtell.teaching.doubts import is_worth_asking
from testbed.colours import (
    BLUE,
    DULL_BLUE,
    DULL_RED,
    LEFT,
    RED,
    RIGHT,
    RUST,
    ColourDetector,
    chequered,
    picture,
    write_photos,
)
from testbed.web import PATIENCE

FAINT_RED = (140, 90, 90)


@pytest.fixture
def memory(memory):
    memory.teach("mug", picture(RED))
    memory.teach("cap", picture(BLUE))
    return memory


@pytest.fixture
def photos(tmp_path):
    return lambda *sides: write_photos(tmp_path / "photos", *sides)


@pytest.fixture
def searched(monkeypatch):
    """The source and index of each frame that the engine is given."""
    frames, find = [], ColourDetector.find

    def noting(self, frame):
        frames.append((Path(frame.source).name, frame.index))
        return find(self, frame)

    monkeypatch.setattr(ColourDetector, "find", noting)
    return frames


def stored_frames(memory):
    with closing(sqlite3.connect(memory.path)) as connection:
        return connection.execute("SELECT count(*) FROM frames").fetchone()[0]


def found(memory, pixels):
    return [one.name for one in memory.find(pixels)]


def write_clip(path, pictures, rate):
    with av.open(str(path), "w") as video:
        stream = video.add_stream("ffv1", rate, width=64, height=48, pix_fmt="bgr0")
        for pixels in pictures:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        video.mux(stream.encode())
    return path


def test_near_miss_is_asked_about_and_neither_a_sure_find_nor_an_empty_place(memory, photos):
    folder = photos((215, 35, 35), DULL_RED, (None, None))
    Image.fromarray(picture(RED)).save(folder / "0.png")
    [question] = memory.questions(folder)
    assert (question.name, question.box, question.frame) == ("mug", LEFT, 0)
    assert question.source == str(folder / "1.png")
    assert 0.1 < question.score < 0.5
    assert stored_frames(memory) == 2


def test_yes_settles_the_like_sightings_and_the_summary_counts_them(memory, photos):
    review = memory.questions(photos(DULL_RED, DULL_RED, DULL_RED, DULL_RED, DULL_BLUE))
    assert review.waiting == 5
    asked = []
    for question in review:
        asked.append(question.name)
        if question.name == "mug":
            memory.answer(question, True)
    assert asked == ["mug", "cap"]
    assert review.changes() == [Recount("mug", 0, 4, 5)]
    assert stored_frames(memory) == 3


def test_questions_are_unlike_each_other_and_no_more_than_the_limit(memory, photos, monkeypatch):
    def embed(self, frame, box):
        return frame.pixels[8:40, 8:28].mean(axis=(0, 1))

    monkeypatch.setattr(ColourDetector, "embed", embed, raising=False)
    review = memory.questions(photos(DULL_RED, RUST, RUST, RUST, DULL_RED), limit=2)
    kinds = [Path(one.source).stem in "123" for one in review]
    assert kinds == [True, False]
    review.renew()
    assert review.waiting == 2


def test_sources_are_read_once_and_may_be_gone_by_the_answer(memory, photos, searched):
    folder = photos(*[DULL_RED] * 6, *[DULL_BLUE] * 6)
    review = memory.questions(sorted(folder.iterdir()))
    shutil.rmtree(folder)
    memory.answer(first := next(review), False)
    assert len(review.take(3)) == 3
    assert len(searched) == 12
    assert memory.views(first.name)[-1].role == "is not"
    assert [one.pictures for one in review.changes()] == [0]


def test_answered_region_is_not_asked_about_in_a_later_review_until_it_is_undone(memory, photos):
    folder = photos((DULL_RED, DULL_BLUE))
    lesson = memory.answer(next(memory.questions(folder, only="mug")), False).lesson
    (folder / "0.png").rename(folder / "renamed.png")
    Image.open(folder / "renamed.png").save(folder / "copy.jpg", quality=90)
    with Memory(memory.path) as later:
        assert [one.name for one in later.questions(folder)] == ["cap"]
        later.undo_correction(lesson)
        assert sorted(one.name for one in later.questions(folder)) == ["cap", "mug"]


def test_answer_given_in_one_review_settles_that_question_in_another(memory, photos):
    first, second = (memory.questions(photos(DULL_RED)) for _ in "ab")
    memory.answer(next(first), False)
    assert second.take() == []


def test_answers_and_corrections_in_one_picture_combine_and_each_can_be_undone(
    memory, photos, engine
):
    photo = photos((DULL_RED, DULL_BLUE)) / "0.png"
    lessons = {one.name: memory.answer(one, True).lesson for one in memory.questions(photo)}
    assert sorted(found(memory, photo)) == ["cap", "mug"]
    assert sum(view.role is Role.IS for view in engine.encoded[-1].views) == 2
    memory.undo_correction(lessons["mug"])
    assert found(memory, photo) == ["cap"]
    memory.correct(photo, box=RIGHT, is_not="cap")
    assert stored_frames(memory) == 3
    assert [view.overruled for view in memory.views("cap")] == [False, True, False]


@pytest.mark.parametrize("box", [LEFT, Box(1, 1, 60, 47)], ids=["small", "filling"])
@pytest.mark.parametrize("yes", [True, False])
def test_answer_keeps_the_mask_that_was_shown_and_makes_nothing_background(
    memory, engine, monkeypatch, box, yes
):
    guess = Detection("mug", 0.4, box, np.array([[True], [False]]))
    monkeypatch.setattr(ColourDetector, "find", lambda *_: [guess])
    memory.answer(next(memory.questions(picture(DULL_RED, RED))), yes)
    memory.find(picture())
    views = {view.role: view for view in engine.encoded[-1].views}
    assert views.pop(Role.IGNORE).box == (0, 0, 64, 48)
    assert (views.pop(Role.IS if yes else Role.IS_NOT).mask == guess.mask_in((64, 48))).all()
    assert not views


def test_other_thing_is_taught_and_forgetting_takes_the_answers_along(memory, photos, engine):
    folder = photos(DULL_RED, DULL_BLUE)
    mug, cap = sorted(memory.questions(folder), key=lambda one: one.source)
    assert memory.answer(mug, False, is_="brick").new
    memory.answer(cap, False)
    assert found(memory, folder / "0.png") == ["brick"]
    for name in "mug", "cap":
        memory.forget(name)
    assert stored_frames(memory) == 1
    assert [one.name for one in memory.objects()] == ["brick"]
    assert found(memory, folder / "0.png") == ["brick"]
    assert {view.role for view in engine.encoded[-1].views} == {Role.IS, Role.IGNORE}


def test_questions_follow_a_rename_and_end_with_a_forgetting(memory, photos):
    review = memory.questions(photos(DULL_RED, RUST, DULL_BLUE, DULL_BLUE))
    asked = {one.name: one for one in review.take(2)}
    memory.rename("mug", "cup")
    memory.forget("cap")
    memory.teach("cap", picture((30, 200, 30)))
    assert memory.answer(asked["mug"], False).is_not == "cup"
    with pytest.raises(UnknownObjectError, match="forgotten"):
        memory.answer(asked["cap"], True)
    assert [one.name for one in review] == ["cup"]


def test_long_shots_stop_at_the_first_that_is_wrong(memory, photos):
    review = memory.questions(photos(*[FAINT_RED] * 4))
    memory.answer(question := next(review), False)
    assert question.score < doubts.LONG_SHOT
    assert list(review) == []


def test_part_of_a_found_thing_and_a_speck_are_no_questions_but_a_thing_on_another_is():
    book = Detection("book", 0.9, Box(0, 0, 100, 100))
    inside = Detection("book", 0.4, Box(10, 10, 50, 50))
    keys = replace(inside, name="keys")
    assert not is_worth_asking(inside, [book, inside])
    assert is_worth_asking(keys, [book, keys])
    assert not is_worth_asking(replace(keys, box=Box(0, 0, 50, 3)), [])


def test_clip_gives_one_question_for_each_sight_of_a_thing(memory, tmp_path, searched):
    def moving(seed):
        for step in range(30):
            pixels = chequered(DULL_RED, seed=seed)
            pixels[42:, 2 * step : 2 * step + 6] = 255
            yield pixels

    clip = write_clip(tmp_path / "clip.mkv", [*moving(1), *moving(2), *moving(1)], 10)
    questions = list(memory.questions(clip))
    assert sorted(one.frame // 30 == 1 for one in questions) == [False, True]
    assert all(one.time == pytest.approx(one.frame / 10) for one in questions)
    assert len(searched) == 18
    for question in questions:
        memory.answer(question, False)
    assert list(memory.questions(clip)) == []


def test_much_footage_is_sampled_evenly(memory, photos, tmp_path, searched):
    folder = photos(*[DULL_RED] * 60)
    write_clip(folder / "z.mkv", [chequered(DULL_BLUE, seed=n) for n in range(60)], 2)
    review = memory.questions(folder, pictures=12)
    assert review.pictures == 12
    assert sorted(searched) == sorted(
        [(f"{n}.png", 0) for n in range(0, 60, 10)] + [("z.mkv", n) for n in range(0, 60, 10)]
    )


def test_frames_without_end_cost_bounded_time_and_memory(memory, monkeypatch):
    frames = (Frame.of(chequered(DULL_RED, seed=n), "far", n, n / 2) for n in range(3000))
    monkeypatch.setattr(doubts, "_MOST_BYTES", 30_000)
    review = memory.questions(frames, pictures=100, limit=1000)
    assert 100 < review.pictures < 200
    questions = list(review)
    assert 10_000 < sum(len(one.held.jpeg) for one in questions) <= 30_000
    memory.answer(questions[0], True)
    [change] = review.changes()
    assert change.before == 0
    assert 32 <= change.after == change.pictures <= 64


def test_follower_feeds_a_review_without_a_search_of_its_own(memory, searched):
    review = memory.questions()
    with memory.follow(review=review) as follower:
        for step in range(20):
            follower.push(chequered(DULL_RED), step / 10, wait=True)
    assert (review.waiting, review.pictures) == (1, len(searched))
    memory.answer(next(review), True)
    assert found(memory, chequered(DULL_RED)) == ["mug"]


def test_answering_and_taking_do_not_wait_for_the_engine(memory, photos, engine, monkeypatch):
    review = memory.questions(photos(DULL_RED, RUST, DULL_RED, RUST))
    memory.answer(next(review), False)
    fit, began, go = engine.fit, threading.Event(), threading.Event()
    monkeypatch.setattr(engine, "fit", lambda *a: (began.set(), go.wait(PATIENCE), fit(*a))[2])
    thinker = threading.Thread(target=review.rethink)
    thinker.start()
    assert began.wait(PATIENCE)
    [question] = review.take()
    memory.answer(question, True)
    assert thinker.is_alive() and len(review.take()) == 1
    go.set()
    thinker.join()
    assert found(memory, question.source) == ["mug"]


def test_unreadable_file_is_listed_and_the_rest_go_on(memory, photos):
    folder = photos(DULL_RED)
    for name in "bad.jpg", "bad.mp4":
        (folder / name).write_text("no picture")
    review = memory.questions(folder)
    assert [Path(one.source).name for one in review.unreadable] == ["bad.jpg", "bad.mp4"]
    assert review.waiting == 1
    for name in "bad.jpg", "bad.mp4", "gone.jpg":
        with pytest.raises(InputError, match=name):
            memory.questions(folder / name)


def test_bad_arguments_are_refused_and_nothing_is_saved(memory, photos, tmp_path):
    folder = photos(DULL_RED)
    [question] = memory.questions(folder)
    for yes, name in ("no", None), (None, None), (True, "cap"), (False, "mug"), (False, " "):
        with pytest.raises(InputError):
            memory.answer(question, yes, is_=name)
    with pytest.raises(InputError, match="another memory"):
        Memory(shutil.copy(memory.path, tmp_path / "b.db")).answer(question, True)
    for options in {"limit": 0}, {"pictures": 0}, {"seconds": float("nan")}:
        with pytest.raises(InputError):
            memory.questions(folder, **options)
    with pytest.raises(UnknownObjectError, match="hat"):
        memory.questions(folder, only="hat")
    with pytest.raises(UnknownObjectError, match="Teach one first"):
        Memory(tmp_path / "empty.db").questions(folder)
    with pytest.raises(CancelledError):
        memory.questions(folder, cancel=lambda: True)
    assert stored_frames(memory) == 2
