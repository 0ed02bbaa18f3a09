"""Reviews that are under way: which questions are on show, and what became of the others."""

from __future__ import annotations

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from fastapi import HTTPException

import showtell
from showtell.web.expiring_cache import ExpiringCache

_MOST_KEPT = 16
_MOST_UNDOABLE = 50
"""Each question holds its picture."""


@dataclass
class _Asked:
    question: showtell.Question
    is_open: bool = True
    lesson: int | None = None


class OpenReview:
    """No call waits for the engine, which catches up with the answers on a thread of its own."""

    is_busy = False

    def __init__(self, memory: showtell.Memory, review: showtell.Review) -> None:
        self._memory, self.review = memory, review
        self._asked: dict[int, _Asked] = {}
        self._numbers = count(1)
        self._lock = threading.Lock()
        self._thinker = ThreadPoolExecutor(1, "showtell review")
        self._thought: Future[None] | None = None
        self._is_closed = False

    @property
    def waiting(self) -> int:
        return self.review.waiting + sum(one.is_open for one in list(self._asked.values()))

    def questions(self, wanted: int) -> dict[int, showtell.Question]:
        """The oldest that have no answer, topped up with new ones."""
        known = {one.id for one in self._memory.objects()}
        with self._lock:
            self._asked = {n: a for n, a in self._asked.items() if a.question.object in known}
            numbers = [number for number, one in self._asked.items() if one.is_open][:wanted]
            for question in self.review.take(wanted - len(numbers)):
                numbers.append(next(self._numbers))
                self._asked[numbers[-1]] = _Asked(question)
            self._rethink()
            return {number: self._asked[number].question for number in numbers}

    def answer(self, number: int, yes: bool | None, is_: str | None) -> int | None:
        """None skips it. Returns the lesson's id."""
        with self._lock:
            asked = self._get(number)
            if not asked.is_open:
                raise HTTPException(409, "That question has its answer. Undo that first.")
            if yes is not None:
                asked.lesson = self._memory.answer(asked.question, yes, is_=is_).lesson
            asked.is_open = False
            done = [number for number, one in self._asked.items() if not one.is_open]
            for old in done[:-_MOST_UNDOABLE]:
                del self._asked[old]
            return asked.lesson

    def undo(self, number: int) -> None:
        with self._lock:
            asked = self._get(number)
            if asked.lesson is not None:
                with suppress(showtell.UnknownObjectError):  # It has been erased elsewhere.
                    self._memory.undo_correction(asked.lesson)
            asked.is_open, asked.lesson = True, None

    def discard(self) -> None:
        self._is_closed = True
        self._thinker.shutdown(wait=False, cancel_futures=True)
        self.review.close()

    def _get(self, number: int) -> _Asked:
        if number not in self._asked:
            raise HTTPException(404, "That question is no longer kept.")
        return self._asked[number]

    def _rethink(self) -> None:
        """At most one waits behind the one that is running. A failure only leaves the old order."""
        if not self._is_closed:
            if self._thought:
                self._thought.cancel()
            self._thought = self._thinker.submit(
                self.review.rethink, cancel=lambda: self._is_closed
            )


class Reviews(ExpiringCache[OpenReview]):
    def __init__(self) -> None:
        super().__init__("review", _MOST_KEPT)
