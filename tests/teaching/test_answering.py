"""A review's own answers and undo, and how it bears what others do to the memory meanwhile."""

import sqlite3
import threading
from contextlib import closing

import pytest

from showtell import CancelledError, ChangedError, Frame, InputError, StoreError, UnknownObjectError
from showtell.core.job import SILENT
from showtell.store import answers
from testbed.colours import BLUE, DULL_BLUE, DULL_RED, RED, RUST, chequered, picture, write_photos
from testbed.web import PATIENCE


@pytest.fixture
def memory(memory):
    memory.teach("mug", picture(RED))
    memory.teach("cap", picture(BLUE))
    return memory


@pytest.fixture
def folder(tmp_path):
    return write_photos(tmp_path / "photos", DULL_RED, RUST, DULL_BLUE)


def three(review):
    """Two about the mug, and one about the cap."""
    return sorted(review.ask(3), key=lambda one: one.source)


def lessons(memory):
    return {one.name: one.lessons for one in memory.objects()}


def numbers(questions):
    return sorted(one.number for one in questions)


def test_question_comes_again_until_it_is_answered_and_again_when_that_is_undone(memory, folder):
    review = memory.questions(folder)
    first, second, cap = three(review)
    assert numbers(review.ask(5)) == [1, 2, 3]
    review.answer({first: True})
    saved = review.answer({second: None, cap: "hat"})
    assert (list(saved), saved[cap].new) == ([cap], True)
    assert (review.ask(), review.answered, review.skipped) == ([], 2, 1)
    assert lessons(memory) == {"mug": 2, "cap": 2, "hat": 1}
    assert review.undo() == {second: None, cap: "hat"}
    assert (numbers(review.ask(5)), review.waiting) == (numbers([second, cap]), 2)
    assert lessons(memory) == {"mug": 2, "cap": 1}
    memory.undo_correction()
    assert review.undo() == {first: True}
    assert (numbers(review.ask(5)), review.answered, review.skipped) == ([1, 2, 3], 0, 0)
    with pytest.raises(InputError, match="no answer to undo"):
        review.undo()


def test_same_answer_again_saves_nothing_and_another_is_refused(memory, folder):
    review = memory.questions(folder)
    first, second, _ = three(review)
    assert review.answer({first: False}) == review.answer({first: False})
    with pytest.raises(ChangedError):
        review.answer({second: True, first: True})
    assert (lessons(memory)["mug"], review.answered) == (2, 1)


def test_answers_given_together_are_saved_all_or_none(memory, folder, monkeypatch):
    review = memory.questions(folder)
    first, second, cap = three(review)
    for bad in " ", "cap", 7:
        with pytest.raises(InputError):
            review.answer({first: True, cap: bad})
    insert, room = answers.insert_lesson, iter([True, False])

    def filling(*arguments):
        if not next(room):
            raise OSError(28, "No space left on device")
        return insert(*arguments)

    monkeypatch.setattr(answers, "insert_lesson", filling)
    with pytest.raises(StoreError):
        review.answer({first: True, second: "pot"})
    memory.forget("cap")
    with pytest.raises(UnknownObjectError, match="forgotten"):
        review.answer({first: True, cap: True})
    assert (lessons(memory), review.answered, len(review.ask(5))) == ({"mug": 1}, 0, 2)


def test_oldest_steps_are_let_go_of_whole(memory, folder, monkeypatch):
    monkeypatch.setattr("showtell.teaching.review._MOST_UNDOABLE", 1)
    review = memory.questions(folder)
    first, second, cap = three(review)
    review.answer({first: None})
    review.answer({second: None, cap: None})
    with pytest.raises(UnknownObjectError, match="no longer kept"):
        review.question(first.number)
    assert list(review.undo(cap)) == [cap]
    assert list(review.undo()) == [second]


def test_question_answered_elsewhere_is_not_asked_again(memory, folder):
    review = memory.questions(folder, only="cap")
    memory.answer(*review.ask(), True)
    assert (review.ask(), review.waiting) == ([], 0)


@pytest.mark.parametrize("caps_name", ["hat", "mug"])
def test_rename_during_the_search_keeps_each_question_with_its_object(memory, folder, caps_name):
    def rename(stage, done, total):
        if stage == "Finding" and "cap" in lessons(memory):
            memory.rename("mug", "cup")
            memory.rename("cap", caps_name)

    review = memory.questions(folder, progress=rename)
    assert [one.name for one in three(review)] == ["cup", "cup", caps_name]


def test_closed_review_takes_in_nothing_more(memory, folder):
    review = memory.questions()
    with memory.follow(review=review) as follower:
        review.close()
        follower.push(chequered(DULL_RED), 0, wait=True)
    with pytest.raises(CancelledError):
        review.add(folder)
    assert (review.pictures, review.waiting) == (0, 0)


def test_live_frames_go_on_while_a_question_waits_for_a_locked_memory(memory, monkeypatch):
    review, detector = memory.questions(), memory._detectors.current(SILENT).detector
    frame = Frame.of(chequered(DULL_RED), "camera")
    reading, is_reading = review._database.reading, threading.Event()
    monkeypatch.setattr(review._database, "reading", lambda *a: is_reading.set() or reading(*a))
    asker = threading.Thread(target=review.take)
    with closing(sqlite3.connect(memory.path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        asker.start()
        assert is_reading.wait(PATIENCE)
        review.consider(detector, frame, detector.find(frame))
        assert review.waiting == 1 and asker.is_alive()
    asker.join()
