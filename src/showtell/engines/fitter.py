"""The one way from evidence to a detector: encode each frame, then fit, each through its cache."""

from __future__ import annotations

import io
import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import overload

from showtell.core.arrays import Arrays
from showtell.core.errors import ModelError
from showtell.core.evidence import Shot
from showtell.core.job import Job
from showtell.engines.protocol import Detector, Encoding, Engine, Trainable
from showtell.store.cache import Cache
from showtell.store.database import Database
from showtell.store.images import content_hash
from showtell.store.lessons import ShotPacker
from showtell.store.networks import KeptNetwork, keep_network, kept_network
from showtell.store.records import decode_shot
from showtell.store.snapshot import AnnotatedFrame, Samples, Snapshot, take_snapshot

log = logging.getLogger(__name__)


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
        network = self._network(cache)
        keyed = self._samples(snapshot, network)
        keys = [key for key, _ in keyed]
        cached = zip(keys, cache.models(keys), strict=True)
        models = {key: model for key, model in cached if model is not None}
        if missing := [(key, samples) for key, samples in keyed if key not in models]:
            self._encode(cache, [frame for _, samples in missing for frame in samples.frames])
            for key, samples in self.job.steps("Learning the objects", missing):
                if key not in self._held.models:
                    self._held.models[key] = self._fit(cache, samples, network)
                models[key] = self._held.models[key]
                if snapshot.revision is not None:
                    cache.keep_model(snapshot.revision, samples.name, key, models[key])
        return self.engine.detector([models[key] for key in keys], snapshot.names)

    def extended(self, shots: Iterable[Shot]) -> Fitter:
        """For the memory as it would be with those shots saved. Nothing is."""
        packer = ShotPacker(io.BytesIO())
        records = [packer.shot(shot) for shot in shots]
        self._held.images.update(packer.images())
        return replace(self, snapshot=self.snapshot.extended(records))

    def keep(self) -> None:
        """Once such shots are saved, cache what was made of them, to spare the next search."""
        snapshot, cache, held = take_snapshot(self.database), self._cache(), self._held
        assert snapshot.revision is not None
        for frame in cache.unencoded(snapshot.frames):
            if frame.fingerprint in held.encodings:
                cache.keep_encoding(frame, held.encodings[frame.fingerprint])
        if network := held.networks.get(snapshot.whole.fingerprint):
            keep_network(self.database, self.name, self.engine.version, snapshot, network)
        for key, samples in self._samples(snapshot, network):
            if key in held.models:
                cache.keep_model(snapshot.revision, samples.name, key, held.models[key])

    def _cache(self) -> Cache:
        return Cache(self.database, self.name, self.engine.version)

    def _samples(self, snapshot: Snapshot, network: Arrays | None) -> list[tuple[str, Samples]]:
        """Those of each model, with its key."""
        weights = (network[part].tobytes() for part in sorted(network)) if network else ()
        salt = content_hash(b"".join(weights))
        samples = snapshot.by_object() if self.engine.per_object else [snapshot.whole]
        return [(f"{salt[:8]} {one.fingerprint}", one) for one in samples]

    def _fit(self, cache: Cache, samples: Samples, network: Arrays | None) -> Arrays:
        encodings = _Encodings(samples.frames, lambda frame: self._arrays(cache, frame))
        if network and isinstance(self.engine, Trainable):
            return self.engine.fit_with(network, encodings)
        return self.engine.fit(encodings, self.job)

    def _network(self, cache: Cache) -> Arrays | None:
        """The best to be had for the whole snapshot; None for an engine that trains none."""
        engine, snapshot = self.engine, self.snapshot
        if not isinstance(engine, Trainable):
            return None
        if network := self._held.networks.get(snapshot.whole.fingerprint):
            return network
        kept = _usable_network(self.database, self.name, engine)
        if kept and kept.is_current(engine.version, snapshot):
            return kept.arrays
        try:
            engine.check_can_train()
        except ModelError as error:
            if not kept:
                raise
            log.warning("Using a network trained before the last change, so expect less. %s", error)
            return kept.arrays
        self._encode(cache, snapshot.frames)
        encodings = _Encodings(snapshot.frames, lambda frame: self._arrays(cache, frame))
        network = self._held.networks[snapshot.whole.fingerprint] = engine.train(
            encodings, self.job
        )
        if snapshot.revision is not None:
            keep_network(self.database, self.name, engine.version, snapshot, network)
        return network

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
        return Encoding(self._read(frame), frame.objects, frame.roles)

    def __iter__(self) -> Iterator[Encoding]:
        # Sequence's own would take an IndexError inside an engine for the end.
        return (self[index] for index in range(len(self)))


def check_can_learn(database: Database, name: str, engine: Engine) -> None:
    """Raise `ModelError` before the work, if the engine has no network and cannot train one."""
    if isinstance(engine, Trainable) and not _usable_network(database, name, engine):
        engine.check_can_train()


def _usable_network(database: Database, name: str, engine: Trainable) -> KeptNetwork | None:
    kept = kept_network(database, name)
    return kept if kept and engine.can_run(kept.arrays) else None
