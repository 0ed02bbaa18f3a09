"""Bringing the index up to date with its folders, in steps that each outlast a kill."""

from __future__ import annotations

import logging
import os
import time
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeAlias

from showtell.core.errors import InputError
from showtell.core.frame import Unreadable
from showtell.core.job import Job
from showtell.core.threads import overlapped
from showtell.engines.detector_cache import DetectorCache
from showtell.photos import disk
from showtell.photos.answers import locate_statements
from showtell.photos.outcomes import Indexed
from showtell.photos.reading import RemoteReader, contents_of, program_version
from showtell.sources.addresses import path_label
from showtell.store.index import entries
from showtell.store.index.entries import Contents, FileEntry
from showtell.store.index.file import IndexFile, record_setting, setting

log = logging.getLogger(__name__)

Reader: TypeAlias = Callable[[str], Contents | str]
Spread: TypeAlias = Callable[[Reader, Iterable[str]], Generator[Contents | str | None, None, None]]
"""As `map`, on other machines. None is for a file on which the workers died."""

_SAVED_EVERY = 1.0
"""Seconds of work that a kill may cost."""


def update(
    detectors: DetectorCache,
    given: Sequence[str | os.PathLike[str]],
    spread: Spread | None,
    job: Job,
) -> Indexed:
    index = IndexFile(detectors.database)
    with index.reading() as connection:
        library = entries.folders(connection)
    chosen = [_checked_folder(one, library) for one in given]
    if not (chosen or library):
        raise no_library()
    with index.writing() as connection:
        for folder in chosen:
            entries.add_folder(connection, folder)
    locate_statements(index)  # They name their photos by the paths that those had.
    return _Update(detectors, index, spread, job).run(chosen)


def no_library() -> InputError:
    return InputError("No folder is indexed yet. Add one with: showtell index FOLDER")


def _checked_folder(given: str | os.PathLike[str], library: list[str]) -> str:
    text = os.fspath(given)
    path = os.path.realpath(text) if text and "\0" not in text else ""
    if path not in library:
        try:
            os.scandir(path).close()
        except OSError as error:
            raise InputError(
                f"Could not index {path_label(text)}: {error.strerror}. Give a folder of photos."
            ) from None
    return path


class _Update:
    def __init__(
        self, detectors: DetectorCache, index: IndexFile, spread: Spread | None, job: Job
    ) -> None:
        self._detectors, self._index, self._spread, self._job = detectors, index, spread, job
        self._engine = detectors.engine
        self._version = self._wanted_version()
        with index.reading() as connection:
            self._library = entries.folders(connection)
            self._known = {one.path: one for one in entries.entries(connection)}
        self._missing: dict[str, FileEntry] = {}
        self._missing_by_digest: dict[str | None, list[FileEntry]] = defaultdict(list)
        self._unsaved: list[tuple[FileEntry, Contents | None]] = []
        self._saved_at = time.monotonic()
        self._done = self._total = self._read = self._moved = 0
        self._unreadable: list[Unreadable] = []

    def run(self, chosen: list[str]) -> Indexed:
        present = self._present(chosen or self._library)
        for path, one in self._known.items():
            # A photo may have come from a folder that is not being looked through.
            is_looked_for = entries.lies_in(path, chosen or self._library)
            if path not in present and (is_looked_for or not os.path.lexists(path)):
                self._missing[path] = one
                self._missing_by_digest[one.digest].append(one)
        try:
            waiting = self._changed(present.values())
            self._total = len(waiting)
            if waiting:
                self._mark_unfinished(chosen or self._library, True)
            while waiting:
                waiting = self._take_in(waiting)
        finally:
            self._save()
        self._mark_unfinished(chosen or self._library, False)
        return self._finish()

    def _mark_unfinished(self, folders: list[str], is_unfinished: bool) -> None:
        with self._index.writing() as connection:
            entries.mark_unfinished(connection, folders, is_unfinished)

    def _wanted_version(self) -> str:
        """Of the summaries. The engine is loaded for this only after an upgrade."""
        program = program_version(self._engine)
        with self._index.reading() as connection:
            if setting(connection, "program") == program:
                return setting(connection, "version") or ""
        indexer = self._detectors.parts(self._engine).indexer
        with self._index.writing() as connection:
            record_setting(connection, "program", program)
            record_setting(connection, "version", version := indexer.version if indexer else "")
            entries.retry_unreadable(connection)
        return version

    def _present(self, folders: list[str]) -> dict[str, FileEntry]:
        present: dict[str, FileEntry] = {}
        for folder in folders:
            for one in disk.files_in(folder, self._library):
                if not len(present) % 100:
                    self._job.report("Looking for photos", len(present), None)
                present[one.path] = one
        return present

    def _changed(self, present: Iterable[FileEntry]) -> list[FileEntry]:
        """Those that need reading. What has only moved with its folder is noted unread."""
        by_stamp = {(Path(path).name, one.stamp): one for path, one in self._missing.items()}
        waiting, outdated = [], 0
        for now in present:
            before = self._known.get(now.path)
            if not before and (before := by_stamp.pop((Path(now.path).name, now.stamp), None)):
                del self._missing[before.path]
                self._moved += 1
            if not before or before.stamp != now.stamp:
                waiting.append(now._replace(id=before and before.id))
                continue
            same = before._replace(path=now.path, device=now.device, is_away=False)
            if before.digest and not self._is_current(before.version):
                waiting.append(same)
                outdated += 1
            elif same != before:
                self._unsaved.append((same, None))
        if outdated:
            log.info(
                "The engine's features have changed, so %s of the photos are read again. "
                "You may stop, and go on later.",
                f"{outdated:,}",
            )
        if waiting and not self._version:
            log.warning(
                'The "%s" engine has no index, so each object\'s first question searches every '
                "photo.",
                self._engine,
            )
        return waiting

    def _is_current(self, version: str | None) -> bool:
        return version is not None and self._version in ("", version)

    def _take_in(self, waiting: list[FileEntry]) -> list[FileEntry]:
        """Returns the copies of those that it has read, which are known by then."""
        reading, copies, begun = deque[FileEntry](), list[FileEntry](), set[str | None]()

        def unknown() -> Iterator[str]:
            for file in waiting:
                self._job.report("Indexing", self._done, self._total)
                try:
                    file = file._replace(digest=file.digest or disk.digest_of(file.path))
                except InputError as error:  # It may pass, so the file is tried again next time.
                    self._refuse(file._replace(stamp=""), str(error))
                    continue
                with self._index.reading() as connection:
                    version = entries.version_of_content(connection, file.digest)
                if self._is_current(version):
                    self._keep(file, None)
                elif file.digest in begun:
                    copies.append(file)
                else:
                    begun.add(file.digest)
                    reading.append(file)
                    yield file.path

        if self._spread:
            outcomes = self._spread(RemoteReader(self._engine, self._detectors.model), unknown())
        else:
            outcomes = overlapped(self._contents, unknown())
        with closing(outcomes):
            for outcome in outcomes:
                self._conclude(reading.popleft(), outcome)
                self._job.report("Indexing", self._done, self._total)
        self._save()
        self._job.report("Indexing", self._done, self._total)
        return copies

    def _contents(self, path: str) -> Contents | str:
        return contents_of(self._detectors.parts(self._engine).indexer, path)

    def _conclude(self, file: FileEntry, outcome: Contents | str | None) -> None:
        if isinstance(outcome, Contents):
            if outcome.version != self._version:
                raise InputError("A worker has another version of showtell. All need the same.")
            self._keep(file, outcome)
        else:
            # What a worker cannot read may only be missing on its machine.
            stamp = "" if self._spread else file.stamp
            error = outcome or f"Could not index {file.path}: every worker that tried it died."
            self._refuse(file._replace(stamp=stamp), error)

    def _keep(self, file: FileEntry, contents: Contents | None) -> None:
        from showtell.sources.dates import file_date
        from showtell.sources.kinds import classify

        try:
            taken = file_date(file.path, classify(Path(file.path)).kind)[0].timestamp()
        except (OSError, OverflowError, ValueError):  # It has just gone, or its date is absurd.
            taken = 0.0
        before = self._known.get(file.path)
        formerly = self._missing_by_digest[file.digest] if file.id is None else []
        if moved := next((one for one in formerly if one.path in self._missing), None):
            del self._missing[moved.path]
            file = file._replace(id=moved.id)
            self._moved += 1
        elif contents or not before or before.digest != file.digest:
            self._read += 1
        self._note(file._replace(taken=taken), contents)

    def _refuse(self, file: FileEntry, error: str) -> None:
        before = self._known.get(file.path)
        if not disk.entry_of(file.path):  # Its disk has just gone, which is no fault of the file's.
            self._done += 1
            return
        is_named = before and not before.digest and not (before.stamp and file.stamp)
        if not is_named:
            log.warning("%s", error)
            self._unreadable.append(Unreadable(file.path, error))
        if is_named and not file.stamp:
            self._done += 1
        else:
            self._note(file._replace(digest=None), None)

    def _note(self, file: FileEntry, contents: Contents | None) -> None:
        self._unsaved.append((file, contents))
        self._done += 1
        if time.monotonic() > self._saved_at + _SAVED_EVERY:
            self._save()

    def _save(self) -> None:
        if self._unsaved:
            with self._index.writing() as connection:
                entries.save(connection, self._unsaved)
        self._unsaved, self._saved_at = [], time.monotonic()

    def _finish(self) -> Indexed:
        """Only now is it known which of the missing have moved."""
        devices = {one.device for path, one in self._known.items() if path not in self._missing}
        away = disk.may_return(self._missing.values(), self._library, devices)
        gone = set(self._missing.values()) - set(away)
        # A whole folder is seen to be back as soon as it is, with no further run.
        absent = list(filter(disk.is_away, self._library))
        newly = [one for one in away if not (one.is_away or entries.lies_in(one.path, absent))]
        with self._index.writing() as connection:
            if newly:
                entries.set_away(connection, newly)
            entries.remove(connection, gone)
            photos = entries.count(connection)
        removed, kept = (sum(bool(one.digest) for one in some) for some in (gone, away))
        return Indexed(photos, self._read, self._moved, removed, kept, self._unreadable)
