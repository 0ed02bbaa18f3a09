"""The indexed pictures that are worth a review's search: for each object, some at every score."""

from __future__ import annotations

import math
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress

from showtell.core.detection import DEFAULT_THRESHOLD
from showtell.core.errors import InputError
from showtell.core.job import Job
from showtell.core.names import listed_names
from showtell.engines.detector_cache import DetectorCache
from showtell.photos import disk
from showtell.photos.answers import answered
from showtell.photos.indexing import no_library
from showtell.photos.library import PhotoLibrary
from showtell.photos.ranking import Ranker
from showtell.photos.reading import frame_of
from showtell.sources.kinds import SourceLike
from showtell.store import catalogue
from showtell.store.images import LONGEST_SIDE
from showtell.store.index import entries, verdicts
from showtell.store.index.entries import Placed
from showtell.store.index.file import IndexFile

_EACH = 48
"""Pictures for an object, which is about as many finds as a review keeps in mind."""
_FAINT = 0.25
"""Promise under which a search seldom has even a guess."""


def sources_to_review(
    detectors: DetectorCache,
    folders: Sequence[SourceLike],
    only: str | Iterable[str] | None,
    most: int,
    job: Job,
) -> list[SourceLike]:
    """From those indexed folders, or all. An engine with no index gets every photo, to sample."""
    index = IndexFile(detectors.database)
    with index.reading() as connection:
        if not (library := entries.folders(connection)):
            raise no_library()
        within = [_indexed_folder(one, library) for one in folders] or library
        files: dict[int, list[Placed]] = {}
        for one in entries.placed(connection):
            if entries.lies_in(one.entry.path, within) and not one.entry.is_away:
                files.setdefault(one.picture, []).append(one)
    ranker = Ranker.current(detectors, job)
    if not ranker.indexer:
        return list(dict.fromkeys(one.entry.path for one, *_ in files.values()))
    owners = [one.id for one in catalogue.list_objects(detectors.database) if one.named]
    if (names := listed_names(only)) is not None:
        owners = list(map(PhotoLibrary(detectors).owner_of, names))
    pictures = sorted(files.keys() - answered(index).said.keys())
    count = max(1, min(_EACH, math.ceil(most / max(len(owners), 1))))
    chosen: dict[int, None] = {}
    for owner in job.steps("Ranking the photos", owners):
        promises = ranker.all_promises(owner, pictures)
        with index.reading() as connection:
            kept = verdicts.scores(connection, owner, DEFAULT_THRESHOLD)
        scores = {picture: kept[picture][0] for picture in kept.keys() & promises.keys()}
        some = _spread(scores, 0, count // 2)
        rest = {picture: promises[picture] for picture in promises.keys() - set(some)}
        chosen |= dict.fromkeys(some + _spread(rest, _FAINT, count - len(some)))
    return [source for picture in chosen for source in _source_of(files[picture])]


def _indexed_folder(given: SourceLike, library: Collection[str]) -> str:
    if isinstance(given, str | os.PathLike) and os.path.isdir(given):  # noqa: PTH112
        path = os.path.realpath(given)
        if path in library or entries.lies_in(path, library):
            return path
    raise InputError(
        "Questions from the index can only be limited to indexed folders. These are: "
        f"{', '.join(library)}."
    )


def _spread(values: Mapping[int, float], lowest: float, count: int) -> list[int]:
    """Those nearest to even steps from the highest value down, wherever the crowd lies."""
    left = {picture: value for picture, value in values.items() if value >= lowest}
    highest, chosen = max(left.values(), default=0), []
    for step in range(count := min(count, len(left))):
        level = highest - (highest - lowest) * step / count
        chosen.append(min((abs(value - level), picture) for picture, value in left.items())[1])
        del left[chosen[-1]]
    return chosen


def _source_of(files: list[Placed]) -> list[SourceLike]:
    """Empty if the picture has gone."""
    for one in files:
        if disk.is_as_indexed(one.entry):
            with suppress(InputError):
                return [frame_of(one, LONGEST_SIDE) if one.entry.is_video else one.entry.path]
    return []
