"""From a mended export to one saved correction."""

from __future__ import annotations

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from weakref import WeakKeyDictionary

from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.errors import InputError
from showtell.core.evidence import Role, Shot, View
from showtell.core.frame import Frame
from showtell.core.job import Job
from showtell.core.names import new_name, storable
from showtell.datasets.ignored_regions import is_painted
from showtell.datasets.label_files import label_text
from showtell.datasets.labels import Labels, warn_of
from showtell.datasets.material import read_material
from showtell.datasets.mending.changes import UNMOVED, Change, Diff, Pair, likeliest
from showtell.datasets.mending.keeping import Keeper, Untouched
from showtell.datasets.mending.pending import Pending
from showtell.datasets.mending.pictures import Miniature, recognised
from showtell.datasets.outcomes import Mended
from showtell.datasets.writer import ID_FILE, UNPAINTED
from showtell.engines.detector_cache import DetectorCache
from showtell.sources.pictures import read_picture
from showtell.store import catalogue
from showtell.store.database import Database
from showtell.store.exports import MOST_EXPORTS, read_exports
from showtell.store.lessons import scratch_file
from showtell.store.overruling import SAME_REGION
from showtell.store.records import FrameRecord, ShotRecord, decode_shot, read_images, read_shots
from showtell.teaching.contradictions import Precedents
from showtell.teaching.outcomes import Contradiction
from showtell.teaching.regions import in_box, only_about, side_to_keep, view_of
from showtell.teaching.teach import follow_up, ready_engine
from showtell.vision.regions import box_round
from showtell.vision.resize import resize, shrink

log = logging.getLogger(__name__)


def import_corrections(detectors: DetectorCache, path: Path, job: Job) -> Mended:
    database = detectors.database
    database.check_writable()
    with ExitStack() as stack:
        with database.explaining("write to"):
            scratch = stack.enter_context(database.scratch_folder())
        unpacked = scratch.resolve() / (path.stem.strip(".") or "archive")
        try:
            labels = read_material(path, unpacked, job, with_empty=True)
            if not isinstance(labels, Labels):
                raise InputError(f"{path} has no labels. Give a data set that showtell exported.")
            mended = _Learner(detectors, labels, job).save(str(path))
        except InputError as error:
            text = storable(str(error)).replace(storable(str(unpacked)), storable(str(path)))
            raise InputError(f"{text} Nothing was saved.") from None
    if mended.lesson is not None:
        follow_up(detectors, job)
    return mended


def _compared(database: Database, labels: Labels, root: Path | None, job: Job) -> Diff:
    """With the export that its folder names, or else with the one that it is most like."""
    exports = read_exports(database)
    named = label_text(root / ID_FILE).strip() if root else None
    exports = [one for one in exports if one.id == named] or exports
    pictures = {picture.path: picture for picture in labels.pictures}
    files = {path: Miniature.of(path) for path in job.steps("Comparing", [*pictures])}
    known = [one.name for one in catalogue.list_objects(database)]
    comparisons = []
    for export in exports:
        found = recognised(files, export.pictures)
        if pairs := [Pair(pictures[p], files[p].size, found[p]) for p in files if p in found]:
            comparisons.append(Diff(export, pairs, labels.classes, known))
    if not comparisons:
        raise InputError(
            f"No picture of {labels.source} is from this memory's last {MOST_EXPORTS} exports, so "
            "there is no telling what was mended. Use the memory that exported it, and pictures "
            "that are not cropped or turned; or import it as plain labels."
        )
    comparison = likeliest(comparisons)
    for doubt in comparison.doubts:
        log.warning("%s", doubt)
    paired = {pair.mended.path for pair in comparison.pairs}
    warn_of({"left out, for not being from that export": [p for p in files if p not in paired]})
    return comparison


def _root_of(labels: Labels) -> Path | None:
    """The export's own folder, if the data set still lies in it."""
    source = Path(labels.source).resolve()
    return next((one for one in (source, *source.parents[:2]) if (one / ID_FILE).is_file()), None)


class _Learner:
    """Makes shots of the changes that the memory does not have yet, and counts them."""

    def __init__(self, detectors: DetectorCache, labels: Labels, job: Job) -> None:
        self._detectors, self._database, self._job = detectors, detectors.database, job
        self._root = _root_of(labels)
        self._comparison = _compared(self._database, labels, self._root, job)
        self._jpegs: WeakKeyDictionary[Frame, bytes] = WeakKeyDictionary()
        self._counts: Counter[str] = Counter()
        self._contradicted: dict[Contradiction, None] = {}
        self._on_grey: list[Path] = []
        with self._database.reading() as connection:
            kinds = dict(connection.execute("SELECT id, kind FROM lessons"))
            shots = read_shots(connection)
        self._stored = {shot.record.frame.image: shot.record.frame for shot in shots}
        self._taught = {s.record.frame.image for s in shots if kinds[s.lesson] != "correction"}
        self._corrected: dict[str, list[ShotRecord]] = defaultdict(list)
        for shot in shots:
            if kinds[shot.lesson] == "correction":
                self._corrected[shot.record.frame.image].append(shot.record)

    def save(self, source: str) -> Mended:
        engine = ready_engine(self._detectors)
        known = {one.name for one in catalogue.list_objects(self._database)}
        work = []
        for pair, changes in self._comparison.changes:
            stored = self._stored_picture(pair)
            fresh = [one for one in changes if not self._is_known(one, pair, stored)]
            self._counts["known"] += len(changes) - len(fresh)
            if fresh := self._without_grey(fresh, pair, stored):
                work.append((pair, stored, fresh))
                self._counts.update(one.kind for one in fresh)
        warn_of({"a box on a region that was painted grey was left out": self._on_grey})
        names = (one.new.name for *_, changes in work for one in changes if one.new)
        new = [new_name(name) for name in dict.fromkeys(names) if name not in known]
        lesson = None
        if work:
            with scratch_file(self._database) as scratch:
                pending = Pending(self._detectors, engine, scratch, self._job)
                for one in self._job.steps("Reading the changes", work):
                    self._add(pending, *one)
                self._keep_the_rest(pending)
                lesson = pending.save(source, new)
        counts = (self._counts[kind] for kind in ("deleted", "added", "renamed", "moved", "known"))
        deleted, added, renamed, moved, had = counts
        pictures, clashes = len(self._comparison.pairs), tuple(self._contradicted)
        kept = self._counts["kept"]
        return Mended(lesson, pictures, deleted, added, renamed, moved, had, new, clashes, kept)

    def _keep_the_rest(self, pending: Pending) -> None:
        changed = {pair.mended.path for pair, _ in self._comparison.changes}
        labels = [
            Untouched(pair, label, pair.mended.path in changed)
            for pair, own in self._comparison.untouched
            if not pair.exported.origin.image  # Then its labels are the memory's views already.
            for label in own
        ]
        if not (labels and pending.can_be_tried):
            return
        if (before := self._detectors.current(self._job).detector) is None:
            return
        keeper = Keeper(before, pending.detector, lambda pair: self._frame(pair, None), self._job)
        for batch in keeper.needed(labels):
            self._counts["kept"] += len(batch)
            for pair, label, _ in batch:
                self._add(pending, pair, self._stored_picture(pair), [Change(None, label)])

    def _add(
        self, pending: Pending, pair: Pair, stored: FrameRecord | None, changes: Sequence[Change]
    ) -> None:
        shot = self._shot(pair, stored, changes)
        pending.add(shot, self._jpegs.get(shot.frame))

    def _stored_picture(self, pair: Pair) -> FrameRecord | None:
        """The memory's own copy. Only in that can an answer overrule, or repeat, an earlier one."""
        origin = pair.exported.origin
        if origin.image in self._stored:
            return self._stored[origin.image]
        place = origin.size, storable(origin.source), origin.frame
        for record in (shot.frame for shots in self._corrected.values() for shot in shots):
            is_from_there = (record.size, record.source, record.frame_index) == place
            if is_from_there and Miniature.of(self._decoded(record)).is_of(pair.exported):
                return record
        return None

    def _is_known(self, change: Change, pair: Pair, stored: FrameRecord | None) -> bool:
        if stored is None:
            return False
        scale = pair.size[0] / stored.size[0], pair.size[1] / stored.size[1]
        views = [view for shot in self._corrected[stored.image] for view in shot.views]

        def has(label: View, role: Role) -> bool:
            boxes = [v.box.scaled(*scale) for v in views if (v.name, v.role) == (label.name, role)]
            if role is Role.IS_NOT:
                return any(box.iou(label.box) > SAME_REGION for box in boxes)
            return any(self._comparison.is_same(box, label.box, pair.size) for box in boxes)

        return all(has(label, role) for label, role in _said(change))

    def _without_grey(
        self, changes: list[Change], pair: Pair, stored: FrameRecord | None
    ) -> list[Change]:
        if not any(one.new for one in changes) or not pair.exported.is_painted:
            return changes
        frame = replace(self._frame(pair, stored), size=pair.size)
        seen = [one for one in changes if not (one.new and is_painted(frame, one.new.box))]
        self._on_grey += [pair.mended.path] * (len(seen) < len(changes))
        return seen

    def _decoded(self, record: FrameRecord) -> Frame:
        shot = ShotRecord(record, (), ())
        frame = decode_shot(self._database, shot).frame
        self._jpegs[frame] = read_images(self._database, shot)[record.image]
        return frame

    def _frame(self, pair: Pair, stored: FrameRecord | None) -> Frame:
        """As it was in the footage, whatever shape a tool has stretched it to."""
        if stored:
            return self._decoded(stored)
        file, origin = pair.mended.path, pair.exported.origin
        whole = self._root and self._root / UNPAINTED / Path(pair.exported.file).name
        if whole and whole.is_file() and Miniature.of(whole).is_of(pair.exported):
            file = whole
        pixels = read_picture(file).pixels
        scale = min(1, max(pixels.shape) / max(origin.size))
        width, height = (max(1, round(side * scale)) for side in origin.size)
        pixels = resize(pixels, width, height)
        return Frame(pixels, origin.size, origin.source, origin.frame, origin.time)

    def _shot(self, pair: Pair, stored: FrameRecord | None, changes: Sequence[Change]) -> Shot:
        frame = self._frame(pair, stored)
        said = [
            (label, View(pair.placed(label.box, frame.size), role=role, name=label.name))
            for change in changes
            for label, role in _said(change)
        ]
        if not stored:
            frame = shrink(frame, side_to_keep(frame, [view for _, view in said]))
        found: list[Detection] = []
        if any(view.role is Role.IS_NOT for _, view in said):
            detector = self._detectors.current(self._job).detector
            found = detector.find(frame) if detector else []
        views = [
            self._confirmed(frame, view, pair, label.box)
            if view.role is Role.IS
            else self._denied(frame, view, found, is_taught=bool(pair.exported.origin.image))
            for label, view in said
        ]
        if stored and stored.image in self._taught:  # A lesson's frame has its background.
            return Shot(frame, tuple(views))
        return only_about(frame, views)

    def _denied(self, frame: Frame, view: View, found: list[Detection], is_taught: bool) -> View:
        """The very region that misled the detector is the best counter-example."""
        own = [one for one in found if one.name == view.name]
        meant = max(own, key=lambda one: one.box.iou(view.box), default=None)
        if meant is None or meant.box.iou(view.box) <= SAME_REGION:
            return self._outlined(frame, view)
        region = view_of(frame, meant)
        if not is_taught:
            clashes = self._precedents.against(frame, region, meant.embedding, None, view.name)
            self._contradicted |= dict.fromkeys(clashes)
        return replace(region, role=view.role, name=view.name)

    def _confirmed(self, frame: Frame, view: View, pair: Pair, drawn: Box) -> View:
        """With the label's own outline, unless that stayed behind when its box was moved."""
        place = [label.box for label in pair.mended.views].index(drawn)
        if outline := pair.mended.outlines.get(place):
            try:
                mask = outline.mask(*frame.pixels.shape[1::-1])
            except InputError:
                mask = None
            if mask is not None and box_round(mask).iou(frame.to_pixels(view.box)) >= UNMOVED:
                return replace(view, mask=mask)
        return self._outlined(frame, view)

    def _outlined(self, frame: Frame, view: View) -> View:
        parts = self._detectors.parts(self._detectors.engine)
        return replace(view, mask=in_box(parts, frame, view.box).mask)

    @cached_property
    def _precedents(self) -> Precedents:
        return Precedents(self._detectors)


def _said(change: Change) -> Iterator[tuple[View, Role]]:
    if change.old and change.kind != "moved":
        yield change.old, Role.IS_NOT
    if change.new:
        yield change.new, Role.IS
