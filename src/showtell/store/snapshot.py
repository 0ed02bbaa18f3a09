"""The evidence that counts at one moment, such that neither teaching order nor names show."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from showtell.core.evidence import Authority, Role
from showtell.store import catalogue
from showtell.store.database import Database
from showtell.store.images import content_hash
from showtell.store.overruling import overruled_views
from showtell.store.records import FrameRecord, ShotRecord, StoredShot, ViewRecord, read_shots


@dataclass(frozen=True)
class AnnotatedFrame:
    """One frame with its views from every lesson, as an engine is to encode it.

    Attributes:
        record: holds no name, source, index or time; nothing but what `fingerprint` covers.
        objects: for each view, its object's place in `Snapshot.names`, or -1.
        roles: for each view, as it counts in a fit.
        authorities: for each view.
        frame_id: None while any of its views is unsaved.
    """

    fingerprint: str
    record: ShotRecord
    objects: tuple[int, ...]
    roles: tuple[Role, ...]
    authorities: tuple[Authority, ...]
    frame_id: int | None
    view_ids: tuple[int, ...]


@dataclass(frozen=True)
class Samples:
    """All that one model is fitted on: that of the object with that name, or with None of all."""

    name: str | None
    frames: tuple[AnnotatedFrame, ...]

    @cached_property
    def fingerprint(self) -> str:
        return _digest([(f.fingerprint, f.objects, f.roles, f.authorities) for f in self.frames])


@dataclass(frozen=True)
class Snapshot:
    """Frames in order of fingerprint, and the listed objects in order of first appearance.

    Attributes:
        revision: None for evidence that the memory does not hold as it stands here.
    """

    revision: int | None
    engine: str | None
    names: tuple[str, ...]
    frames: tuple[AnnotatedFrame, ...]
    shots: tuple[StoredShot, ...] = field(repr=False, compare=False)

    @cached_property
    def whole(self) -> Samples:
        return Samples(None, self.frames)

    def by_object(self) -> list[Samples]:
        """For each name, the frames that show or deny it. In them it is object 0."""
        frames = defaultdict(list)
        for frame in self.frames:
            views = zip(frame.objects, frame.roles, strict=True)
            for own in {owner for owner, role in views if role != Role.IGNORE}:
                objects = tuple(0 if owner == own else -1 for owner in frame.objects)
                frames[own].append(replace(frame, objects=objects))
        return [Samples(name, tuple(frames[own])) for own, name in enumerate(self.names)]

    def extended(self, records: Iterable[ShotRecord], authority: Authority) -> Snapshot:
        """As it would be with those saved too, except that they overrule nothing."""
        unsaved = (StoredShot(0, 0, (), record, authority) for record in records)
        return _arranged(None, self.engine, (*self.shots, *unsaved))

    def only(self, names: Collection[str]) -> Snapshot:
        """Of those objects alone. The others are ignored, so as not to be taken for background."""
        kept = [own for own, name in enumerate(self.names) if name in names]
        if len(kept) == len(self.names):
            return self
        numbers = {own: number for number, own in enumerate(kept)}
        frames = [
            replace(
                frame,
                objects=tuple(numbers.get(owner, -1) for owner in frame.objects),
                roles=tuple(
                    role if owner < 0 or owner in numbers else Role.IGNORE
                    for owner, role in zip(frame.objects, frame.roles, strict=True)
                ),
            )
            for frame in self.frames
            if not numbers.keys().isdisjoint(frame.objects)
        ]
        return Snapshot(None, self.engine, tuple(self.names[i] for i in kept), tuple(frames), ())


def take_snapshot(database: Database) -> Snapshot:
    with database.reading() as connection:
        revision = catalogue.revision(connection)
        engine = catalogue.recorded_engine(connection)
        views = {view for (view,) in connection.execute("SELECT id FROM views")}
        shots = read_shots(connection, views - overruled_views(connection))
    return _arranged(revision, engine, tuple(shots))


def by_picture(shots: Iterable[StoredShot]) -> list[list[StoredShot]]:
    """The shots that share each frame, in the order of saving."""
    groups = defaultdict(list)
    for shot in shots:
        groups[_placeless(shot.record.frame)].append(shot)
    return list(groups.values())


def _arranged(revision: int | None, engine: str | None, shots: tuple[StoredShot, ...]) -> Snapshot:
    merged = [(_merged(group), group) for group in by_picture(shots)]
    ordered = sorted((_digest(_nameless(record)), record, group) for record, group in merged)

    appearances = defaultdict(list)
    for place, (_, record, _) in enumerate(ordered):
        for view in record.views:
            appearances[view.name].append((place, _region(view)))
    listed = {view.name for shot in shots for view in shot.record.views if view.role == Role.IS}
    # The name decides only between objects whose every view is the same, which nothing else can.
    names = sorted(listed, key=lambda name: (appearances[name], name))
    numbers = {name: number for number, name in enumerate(names)}

    frames = []
    for fingerprint, record, group in ordered:
        views = sorted(record.views, key=lambda view: (_region(view), numbers.get(view.name, -1)))
        weakest_first = sorted(group, key=lambda shot: list(Authority).index(shot.authority))
        authorities = {view: shot.authority for shot in weakest_first for view in shot.record.views}
        frames.append(
            AnnotatedFrame(
                fingerprint,
                _nameless(record),
                tuple(numbers.get(view.name, -1) for view in views),
                tuple(view.role for view in views),
                tuple(authorities[view] for view in views),
                group[0].frame_id if all(shot.view_ids for shot in group) else None,
                tuple(view for shot in group for view in shot.view_ids),
            )
        )
    return Snapshot(revision, engine, tuple(names), tuple(frames), shots)


def _merged(shots: list[StoredShot]) -> ShotRecord:
    """Lessons that share a frame pool their views, or each would call the other's background."""
    views = {view for shot in shots for view in shot.record.views}
    runs = [tuple(map(_placeless, shot.record.following)) for shot in shots]
    return ShotRecord(
        _placeless(shots[0].record.frame),
        tuple(sorted(views, key=_region)),
        max(runs, key=lambda run: (len(run), run)),
    )


def _region(view: ViewRecord) -> tuple[tuple[float, ...], str, str]:
    return view.box, view.mask or "", view.role


def _placeless(frame: FrameRecord) -> FrameRecord:
    return FrameRecord(frame.image, frame.size)


def _nameless(shot: ShotRecord) -> ShotRecord:
    return shot._replace(views=tuple(view._replace(name="") for view in shot.views))


def _digest(value: object) -> str:
    return content_hash(json.dumps(value).encode())
