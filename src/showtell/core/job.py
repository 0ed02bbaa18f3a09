"""Progress and cancelling for long calls."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import TypeAlias

from showtell.core.errors import CancelledError
from showtell.core.threads import Item, Outcome, overlapped

Progress: TypeAlias = Callable[[str, int, int | None], None]
"""Called with what is being done, how many steps are finished, and of how many (if known)."""

Cancel: TypeAlias = Callable[[], bool]
"""Asked between steps; true stops the call with `CancelledError`."""


@dataclass(frozen=True)
class Job:
    """Carries a caller's hooks down to the loops that take the time."""

    progress: Progress | None = None
    cancel: Cancel | None = None

    def report(self, stage: str, done: int, total: int | None) -> None:
        if self.cancel and self.cancel():
            raise CancelledError(f"Cancelled while {stage.lower()}.")
        if self.progress:
            self.progress(stage, done, total)

    def steps(self, stage: str, items: Collection[Item]) -> Iterator[Item]:
        """Yield the items, reporting before each and after the last."""
        for done, item in enumerate(items):
            self.report(stage, done, len(items))
            yield item
        self.report(stage, len(items), len(items))

    def mapped(
        self, stage: str, work: Callable[[Item], Outcome], items: Collection[Item]
    ) -> Iterator[tuple[Item, Outcome]]:
        """As `steps`, each item with what `work` makes of it on another thread."""
        with closing(overlapped(work, items)) as outcomes:
            for item in self.steps(stage, items):
                yield item, next(outcomes)


SILENT = Job()
