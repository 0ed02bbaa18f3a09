"""Searching one of ``find``'s sources, here or on a cluster's worker, and saving its drawings."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import showtell
from showtell.cli import options
from showtell.cli.depth import DepthPictures
from showtell.cli.narration import (
    CsvNarrator,
    EventNarrator,
    JsonNarrator,
    Narrator,
    PathNarrator,
    PictureNarrator,
    SparingNarrator,
    VideoNarrator,
)
from showtell.cli.terminal import ProgressBar, advise, complain, confirm, counted
from showtell.finding.result import DEFAULT_LINGER
from showtell.sources import folders
from showtell.sources.kinds import Classified, SourceLike

Part = Classified
"""A source, or a run of pictures from a folder."""
Check = Callable[[], None]
"""Raises if the search has become useless, as when the broker denies its sensors."""


def parts_of(source: Classified, recursive: bool) -> list[Part]:
    try:
        return folders.parts_of(source, recursive)
    except showtell.InputError:  # It gets its error line when its turn comes.
        return [source]


@dataclass(frozen=True)
class Query:
    """What was asked for."""

    threshold: float
    only: list[str] | None
    every_frame: bool
    recursive: bool
    as_json: bool
    masks: bool
    as_events: bool
    as_csv: bool
    depth_columns: bool = False
    depth: DepthPictures | None = None
    key_frame_rate: float = 1.0
    thorough: bool = False
    zones: Mapping[str, showtell.Box] = field(default_factory=dict)
    ignore: Sequence[showtell.Box] = ()
    skip_empty: bool = False
    as_paths: bool = False
    linger: float = DEFAULT_LINGER
    is_logged: bool = False

    def report(
        self,
        memory: showtell.Memory,
        part: Part,
        saver: showtell.DrawingSaver | None = None,
        check: Check = lambda: None,
        logbook: showtell.Logbook | None = None,
    ) -> int:
        """Print and draw one part's results. Returns the exit status that they call for."""
        teller, settle = Teller(self.narrator(part), saver, check), self.settler(logbook)
        if saver:
            saver.begin(part.source)
        try:
            with closing(self._watch(memory, part)) as results:
                for number, (result, failure) in enumerate(results):
                    if number == 0 and part.is_live and not failure:
                        advise("Watching. Press Ctrl-C to stop.")
                    # A stream's outage is no failure, and has had its warning.
                    if result.error is not None and (failure or not part.is_live):
                        teller.status = options.exit_status(failure) if failure else 1
                        complain(result.error)
                    teller.add(result, settle(result))
        except KeyboardInterrupt:
            if not part.is_live:  # a live source has no other end
                raise
        teller.narrator.finish()
        return teller.status

    def settler(
        self, logbook: showtell.Logbook | None
    ) -> Callable[[showtell.Result], list[showtell.Event]]:
        """What gives the events of one part's results, if no watched camera does."""
        if logbook:
            return logbook.add
        return showtell.Presence(self.linger).update if self.as_events else lambda _: []

    def narrator(self, part: Part, among_others: bool = False) -> Narrator:
        if self.as_events:
            return EventNarrator(self.as_json, self.masks, part.is_live, self.is_logged)
        if self.as_paths:
            return PathNarrator()
        narrator: Narrator
        if self.as_csv:
            narrator = CsvNarrator(self.depth_columns)
        elif self.as_json:
            narrator = JsonNarrator(self.masks)
        elif part.kind in ("picture", "folder"):
            narrator = PictureNarrator()
        else:
            return VideoNarrator(part.label if among_others else "", self.skip_empty)
        return SparingNarrator(narrator) if self.skip_empty else narrator

    def _watch(
        self, memory: showtell.Memory, part: Part
    ) -> Generator[tuple[showtell.Result, showtell.InputError | None]]:
        """Each result, with the failure if it is the one that ends them. Other parts then go on."""
        next_frame, time = 0, 0.0
        with ProgressBar() as bar:
            results = memory.watch(
                part.source,
                threshold=self.threshold,
                only=self.only,
                thorough=self.thorough,
                zones=self.zones,
                ignore=self.ignore,
                every_frame=self.every_frame,
                key_frame_rate=self.key_frame_rate,
                recursive=self.recursive,
                progress=bar,
            )
            try:
                with closing(results):
                    for result in results:
                        next_frame, time = result.frame + 1, result.time
                        yield self.depth.add_to(result) if self.depth else result, None
            except showtell.InputError as error:
                failed = showtell.Result(part.label, next_frame, time, [], error=str(error))
                yield replace(failed, origin=part.origin), error


@dataclass
class Teller:
    """Hands each of one part's results to all that asked for them."""

    narrator: Narrator
    saver: showtell.DrawingSaver | None
    check: Check
    status: int = 0

    def add(self, result: showtell.Result, events: Sequence[showtell.Event]) -> None:
        self.check()
        if self.saver:
            self.saver.add(result)
        self.narrator.tell(result)
        self.narrator.tell_events(events)


@contextmanager
def open_saver(
    target: Path, sources: Sequence[SourceLike], yes: bool, stages: bool
) -> Iterator[showtell.DrawingSaver]:
    """Asks before the work if any file would be replaced, and says what it saved at any end."""
    saver = showtell.DrawingSaver(target, sources, replace=True, stages=stages)
    match saver.existing:
        case [file]:
            confirm(f"{file} exists. Replace it?", yes)
        case [file, *more]:
            confirm(f"{file} and {counted(len(more), 'other file')} exist. Replace them?", yes)
    is_finished = False
    try:
        with saver:
            yield saver
        is_finished = True
    finally:
        if files := saver.written:
            what = files[0] if len(files) == 1 else f"{counted(len(files), 'file')} in {target}"
            advise(f"Saved {what}" if is_finished else f"Stopped early. Saved so far: {what}")
