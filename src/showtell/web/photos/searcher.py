"""Searching the library for whoever is looking at it: in one job, which gives way to all else."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from time import monotonic, sleep
from typing import NamedTuple

from fastapi import HTTPException
from pydantic import BaseModel, Field

import showtell
from showtell.core.threads import keep_to_one_core
from showtell.web.jobs import UNFORESEEN, BackgroundJob, Jobs
from showtell.web.messages import PhotosFound

PATIENCE_SECONDS = 5.0
"""For how long a search goes on after it was last asked for."""
TURN_SECONDS = 10.0
"""For how long it keeps another thing's waiting. Taking it up again costs a second or so."""
_RETRY_SECONDS = 60.0
"""After a search that failed or missed some files, if nothing is known to have changed."""
_LONGEST_REST = 2.0
"""Seconds between two photos, so that it gets on however busy the server is."""
_NAP_SECONDS = 0.05


class SearchState(BaseModel):
    is_searching: bool = Field(description="Whether more may come. If so, ask again.")
    job: str | None = Field(default=None, description="Cancel it to stop at once.")
    stage: str = "Waiting"
    done: int = 0
    total: int | None = None
    detail: str | None = Field(default=None, description="Why it failed or left photos out.")


@dataclass
class _SearchTurn:
    owner: int
    began: float = field(default_factory=monotonic)
    asked: float = field(default_factory=monotonic)
    key: str = ""
    job: BackgroundJob = field(init=False)


class _Ending(NamedTuple):
    when: float
    revision: str
    detail: str | None


class Searcher:
    """One object's search runs at a time, for any number of clients.

    Args:
        is_watching: whether cameras need the cores. It then takes half the time of one.
        is_busy: whether somebody waits for other work. It then rests.
    """

    def __init__(
        self,
        memory: showtell.Memory,
        jobs: Jobs,
        is_watching: Callable[[], bool],
        is_busy: Callable[[], bool],
    ) -> None:
        self._memory, self._jobs = memory, jobs
        self._is_watching, self._is_busy = is_watching, is_busy
        self._turn: _SearchTurn | None = None
        self._endings: dict[int, _Ending] = {}
        self._lock = threading.Lock()

    def wait_for(self, wanted: showtell.ObjectInfo) -> SearchState:
        """Start that object's search, or keep it going."""
        library = self._memory.library
        with self._lock:
            turn = self._turn
            if turn and turn.job.is_busy and turn.owner == wanted.id:
                turn.asked = monotonic()
                stage, done, total = turn.job.step
                return SearchState(
                    is_searching=True, job=turn.key, stage=stage, done=done, total=total
                )
            if library.is_settled(wanted.name) or not library.folders():
                return SearchState(is_searching=False)
            last = self._endings.get(wanted.id)
            if last and last.revision == library.revision and _age(last.when) < _RETRY_SECONDS:
                return SearchState(is_searching=False, detail=last.detail)
            if turn and _age(turn.began) > TURN_SECONDS:
                turn.job.cancel()
            if turn and turn.job.cancelled():
                turn.job.ended.wait(_LONGEST_REST)  # Or its own client might get the next turn too.
            if turn and turn.job.is_busy:
                return SearchState(is_searching=True)
            return self._start(wanted)

    def _start(self, wanted: showtell.ObjectInfo) -> SearchState:
        with suppress(HTTPException):  # Old ones would crowd out jobs that are still needed.
            self._jobs.drop(self._turn.key if self._turn else "")
        turn = _SearchTurn(wanted.id)
        try:
            turn.key = self._jobs.start("photos", lambda job: self._search(job, turn, wanted)).id
        except HTTPException:  # Too many are running.
            return SearchState(is_searching=True)
        turn.job, self._turn = self._jobs.get(turn.key), turn
        return SearchState(is_searching=True, job=turn.key, stage="Starting")

    def _search(
        self, job: BackgroundJob, turn: _SearchTurn, wanted: showtell.ObjectInfo
    ) -> PhotosFound:
        resumed = monotonic()

        def is_unwanted() -> bool:
            return job.cancelled() or _age(turn.asked) > PATIENCE_SECONDS

        def progress(stage: str, done: int, total: int | None) -> None:
            nonlocal resumed
            job.progress(stage, done, total)
            if stage.startswith("Searching"):  # While it fits models, others may wait for those.
                self._rest(_age(resumed), is_unwanted)
            resumed = monotonic()

        def end(*details: str) -> None:
            revision, detail = self._memory.library.revision, " ".join(details) or None
            self._endings[wanted.id] = _Ending(monotonic(), revision, detail)

        keep_to_one_core(self._is_watching())
        try:
            photos = self._memory.photos(wanted.name, progress=progress, cancel=is_unwanted)
            with closing(photos):
                found = PhotosFound(photos=sum(1 for _ in photos))
        except (showtell.CancelledError, showtell.UnknownObjectError):
            raise
        except Exception as error:
            end(str(error) if isinstance(error, showtell.ShowtellError) else UNFORESEEN)
            raise
        end(*(one for one in job.warnings if one.startswith("Left out")))  # Those sum up the rest.
        return found

    def _rest(self, worked: float, is_unwanted: Callable[[], bool]) -> None:
        began, least = monotonic(), worked if self._is_watching() else 0
        while _age(began) < _LONGEST_REST and not is_unwanted():
            if _age(began) >= least and not self._is_busy():
                return
            sleep(_NAP_SECONDS)


def _age(moment: float) -> float:
    return monotonic() - moment
