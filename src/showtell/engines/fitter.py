"""The one way from evidence to a detector: encode each frame, then fit, each through its cache."""

from __future__ import annotations

import io
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import overload

from showtell.core.arrays import Arrays
from showtell.core.evidence import Authority, Shot
from showtell.core.job import SILENT, Job
from showtell.engines.protocol import Detector, Encoding, Engine, KeptNetwork
from showtell.store.cache import Cache
from showtell.store.database import Database
from showtell.store.lessons import ShotPacker
from showtell.store.networks import keep_network, kept_network
from showtell.store.records import ErasedError, ShotRecord, decode_shot
from showtell.store.snapshot import AnnotatedFrame, Samples, Snapshot, take_snapshot


@dataclass
class _Held:
    """What one piece of work has in RAM and the memory may lack, by hash or fingerprint."""

    images: dict[str, bytes] = field(default_factory=dict)
    encodings: dict[str, Arrays] = field(default_factory=dict)
    networks: dict[str, Arrays] = field(default_factory=dict)
    models: dict[str, Arrays] = field(default_factory=dict)


@dataclass(frozen=True)
class Fitter:
    """Makes detectors for one snapshot, saved or not, and never fits the same samples twice."""

    database: Database
    name: str
    engine: Engine
    snapshot: Snapshot
    job: Job
    _held: _Held = field(default_factory=_Held)

    def detector(self, names: Collection[str] | None = None) -> Detector:
        """For those objects, or all. Raises `ErasedError` if a view is forgotten meanwhile."""
        snapshot = self.snapshot if names is None else self.snapshot.only(names)
        cache = self._cache()
        engine = self.engine.trained(_TrainingSet(self), self.job)
        keyed = _keyed_samples(engine, snapshot)
        keys = [key for key, _ in keyed]
        cached = zip(keys, cache.models(keys), strict=True)
        models = {key: model for key, model in cached if model is not None}
        if missing := [(key, samples) for key, samples in keyed if key not in models]:
            self._encode(cache, [frame for _, samples in missing for frame in samples.frames])
            for key, samples in self.job.steps("Learning the objects", missing):
                if key not in self._held.models:
                    self._held.models[key] = engine.fit(self._encodings(cache, samples), self.job)
                models[key] = self._held.models[key]
                if snapshot.revision is not None:
                    cache.keep_model(snapshot.revision, samples.name, key, models[key])
        return engine.detector([models[key] for key in keys], snapshot.names)

    def extended(self, shots: Iterable[Shot]) -> Fitter:
        """For the memory as it would be with those discoveries saved. Nothing is."""
        packer = ShotPacker(io.BytesIO())
        records = [packer.shot(shot) for shot in shots]
        return self.supposing(records, packer, Authority.DISCOVERED)

    def supposing(
        self, records: Iterable[ShotRecord], packer: ShotPacker, authority: Authority
    ) -> Fitter:
        """As `extended`, for any shots that the packer has packed."""
        self._held.images.update(packer.images())
        return replace(self, snapshot=self.snapshot.extended(records, authority))

    def keep(self) -> None:
        """Once such shots are saved, keep what was made of them, to spare the next search."""
        snapshot, cache, held = take_snapshot(self.database), self._cache(), self._held
        assert snapshot.revision is not None
        for frame in cache.unencoded(snapshot.frames):
            if frame.fingerprint in held.encodings:
                cache.keep_encoding(frame, held.encodings[frame.fingerprint])
        if not snapshot.names:
            return
        evidence = _TrainingSet(replace(self, snapshot=snapshot))
        if network := held.networks.get(snapshot.whole.fingerprint):
            evidence.keep(network)
        with suppress(ErasedError):
            # Any training is done now, for the memory may next be opened where it cannot be.
            for key, samples in _keyed_samples(self.engine.trained(evidence, self.job), snapshot):
                if key in held.models:
                    cache.keep_model(snapshot.revision, samples.name, key, held.models[key])

    def _cache(self) -> Cache:
        return Cache(self.database, self.name, self.engine.version)

    def _encodings(self, cache: Cache, samples: Samples) -> Sequence[Encoding]:
        return _Encodings(samples.frames, lambda frame: self._arrays(cache, frame))

    def _encode(self, cache: Cache, frames: Iterable[AnnotatedFrame]) -> None:
        """Those not encoded yet, a core each."""
        new = {
            one.fingerprint: one for one in frames if one.fingerprint not in self._held.encodings
        }
        if unencoded := cache.unencoded(new.values()):
            for frame, arrays in self.job.mapped("Studying the views", self._encoded, unencoded):
                self._keep_encoding(cache, frame, arrays)

    def _arrays(self, cache: Cache, frame: AnnotatedFrame) -> Arrays:
        arrays = self._held.encodings.get(frame.fingerprint) or cache.encoding(frame)
        if arrays is None:
            arrays = self._encoded(frame)
            self._keep_encoding(cache, frame, arrays)
        return arrays

    def _encoded(self, frame: AnnotatedFrame) -> Arrays:
        # Always from the pictures as stored, so that deleting the caches changes no answer.
        return self.engine.encode(decode_shot(self.database, frame.record, self._held.images))

    def _keep_encoding(self, cache: Cache, frame: AnnotatedFrame, arrays: Arrays) -> None:
        if not cache.keep_encoding(frame, arrays):
            self._held.encodings[frame.fingerprint] = arrays


def _keyed_samples(engine: Engine, snapshot: Snapshot) -> list[tuple[str, Samples]]:
    """Those of each model, with its key."""
    samples = snapshot.by_object() if engine.per_object else [snapshot.whole]
    return [(f"{engine.version} {one.fingerprint}", one) for one in samples]


@dataclass(frozen=True)
class _TrainingSet:
    """A fitter's whole snapshot. Nothing is read or encoded until an engine asks."""

    fitter: Fitter

    def encodings(self) -> Sequence[Encoding]:
        fitter, cache = self.fitter, self.fitter._cache()
        fitter._encode(cache, fitter.snapshot.frames)
        return fitter._encodings(cache, fitter.snapshot.whole)

    def kept(self) -> KeptNetwork | None:
        fitter, snapshot = self.fitter, self.fitter.snapshot
        if held := fitter._held.networks.get(snapshot.whole.fingerprint):
            return KeptNetwork(held, is_current=True)
        stored = kept_network(fitter.database, fitter.name, fitter.engine.version, snapshot)
        return KeptNetwork(*stored) if stored else None

    def keep(self, network: Arrays) -> None:
        fitter, snapshot = self.fitter, self.fitter.snapshot
        fitter._held.networks[snapshot.whole.fingerprint] = network
        if snapshot.revision is not None:
            keep_network(fitter.database, fitter.name, fitter.engine.version, snapshot, network)


class _Encodings(Sequence[Encoding]):
    """Reads an encoding each time it is asked for, so that all need never be in RAM."""

    def __init__(
        self, frames: Sequence[AnnotatedFrame], read: Callable[[AnnotatedFrame], Arrays]
    ) -> None:
        self._frames, self._read = frames, read

    def __len__(self) -> int:
        return len(self._frames)

    @overload
    def __getitem__(self, index: int) -> Encoding: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Encoding]: ...
    def __getitem__(self, index: int | slice) -> Encoding | Sequence[Encoding]:
        if isinstance(index, slice):
            return _Encodings(self._frames[index], self._read)
        frame = self._frames[index]
        return Encoding(self._read(frame), frame.objects, frame.roles, frame.authorities)

    def __iter__(self) -> Iterator[Encoding]:
        # Sequence's own would take an IndexError inside an engine for the end.
        return (self[index] for index in range(len(self)))


def check_can_learn(database: Database, name: str, engine: Engine) -> None:
    """Raise `ModelError` before the work, if the engine could not use a new lesson."""
    nothing = Snapshot(None, name, (), (), ())
    engine.check_can_learn(_TrainingSet(Fitter(database, name, engine, nothing, SILENT)))
