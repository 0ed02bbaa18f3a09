"""Long calls, each on a thread of its own, so that live finding goes on."""

from __future__ import annotations

import asyncio
import logging
import threading
from collections.abc import Callable
from typing import Literal

from fastapi import HTTPException

import showtell
from showtell.web.camera import ClientCamera
from showtell.web.expiring_cache import ExpiringCache
from showtell.web.messages import JobKind, JobReport, JobSummary, Outcome

MOST_RUNNING = 4
_MOST_KEPT = 16
"""A finished job can hold a lesson's frames: some 100 MB."""
_MOST_WARNINGS = 20
UNFORESEEN = "It failed in the server, whose log says why."

log = logging.getLogger(__name__)


class BackgroundJob:
    """`progress` and `cancelled` are the library's two hooks.

    Attributes:
        lesson: the unsaved lesson, if the job drafted one.
        picking: held while that is picked again, so that the last pick asked for stands.
        files: the paths of the uploads that it reads.
        camera: takes a client's frames, if it records those.
    """

    def __init__(self, kind: JobKind) -> None:
        self.kind = kind
        self.lesson: showtell.Lesson | None = None
        self.picking = asyncio.Lock()
        self.result: Outcome | None = None
        self.error: Exception | None = None
        self.files: list[str] = []
        self.camera: ClientCamera | None = None
        self.warnings: list[str] = []
        self.enough, self.ended = threading.Event(), threading.Event()
        self._cancel = threading.Event()
        self.step: tuple[str, int, int | None] = "Starting", 0, None

    @property
    def is_busy(self) -> bool:
        return not self.ended.is_set()

    def summary(self, key: str) -> JobSummary:
        state: Literal["running", "done", "failed"]
        state = "running" if self.is_busy else "failed" if self.error else "done"
        stage, done, total = self.step
        return JobSummary(id=key, kind=self.kind, state=state, stage=stage, done=done, total=total)

    def progress(self, stage: str, done: int, total: int | None) -> None:
        self.step = stage, done, total

    def cancelled(self) -> bool:
        return self._cancel.is_set()

    def cancel(self) -> None:
        self._cancel.set()

    def discard(self) -> None:
        self.cancel()


class Jobs(ExpiringCache[BackgroundJob]):
    """Starts them and reports on them. `reword` is applied to each message in a report."""

    def __init__(self, reword: Callable[[str], str]) -> None:
        super().__init__("job", _MOST_KEPT)
        self._reword = reword
        self._running: dict[threading.Thread, BackgroundJob] = {}
        self._listener = _WarningListener(self._running)
        logging.getLogger("showtell").addHandler(self._listener)

    def start(self, kind: JobKind, work: Callable[[BackgroundJob], Outcome]) -> JobReport:
        job = BackgroundJob(kind)
        thread = threading.Thread(target=self._run, args=(job, work), name="showtell job")
        with self._lock:
            if len(self._running) >= MOST_RUNNING:
                raise HTTPException(429, f"{MOST_RUNNING} jobs are running. Try again after one.")
            self._running[thread] = job
            thread.start()
            return self.report(self.put(job))

    def report(self, key: str) -> JobReport:
        job = self.get(key)
        return JobReport(
            **vars(job.summary(key)),
            result=job.result,
            detail=self._reword(str(job.error)) if job.error else None,
            error=type(job.error).__name__ if job.error else None,
            warnings=list(dict.fromkeys(map(self._reword, job.warnings))),
        )

    def close(self) -> None:
        self.clear()
        for thread in list(self._running):
            thread.join()
        logging.getLogger("showtell").removeHandler(self._listener)

    def _run(self, job: BackgroundJob, work: Callable[[BackgroundJob], Outcome]) -> None:
        try:
            job.result = work(job)
        except showtell.ShowtellError as error:
            job.error = error.with_traceback(None)  # Which would keep the footage in RAM.
        except HTTPException as error:
            job.error = showtell.InputError(error.detail)
        except Exception as error:
            log.error("A job failed: %r", error, exc_info=True)
            job.error = showtell.ShowtellError(UNFORESEEN)
        finally:
            del self._running[threading.current_thread()]
            job.ended.set()


class _WarningListener(logging.Handler):
    """Gives each job what the library warns of, such as a clip that is cut off.

    Clips are decoded on other threads than the job's, so a warning that names its file counts too.
    """

    def __init__(self, running: dict[threading.Thread, BackgroundJob]) -> None:
        super().__init__(logging.WARNING)
        self._running = running

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno != logging.WARNING:
            return
        text = record.getMessage()
        for thread, job in self._running.copy().items():
            is_its = thread is threading.current_thread() or any(file in text for file in job.files)
            if is_its and text not in job.warnings and len(job.warnings) < _MOST_WARNINGS:
                job.warnings.append(text)
