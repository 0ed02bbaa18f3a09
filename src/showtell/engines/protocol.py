"""What an engine must do. Storing and caching are done for it."""

from __future__ import annotations

import hashlib
import inspect
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from types import ModuleType
from typing import NamedTuple, Protocol, runtime_checkable

from showtell.core.arrays import Array, Arrays
from showtell.core.box import Box
from showtell.core.detection import DEFAULT_THRESHOLD, Detection
from showtell.core.evidence import Authority, Role, Shot, View
from showtell.core.frame import Frame
from showtell.core.job import Job


@dataclass(frozen=True, eq=False)
class Encoding:
    """What `Engine.encode` made of one shot, and whom the shot's views are about.

    Attributes:
        objects: for each view, in order, its object's number among those being fitted; -1 for a
            view of any other.
        roles: for each view, in order.
        authorities: likewise; none if all were taught.
    """

    arrays: Arrays
    objects: tuple[int, ...]
    roles: tuple[Role, ...]
    authorities: tuple[Authority, ...] = ()

    def authority_of(self, view: int) -> Authority:
        return self.authorities[view] if self.authorities else Authority.TAUGHT


class Detector(Protocol):
    """Answers for one state of the memory. Threads may share it."""

    def find(self, frame: Frame) -> list[Detection]:
        """One name per region, best first, weak guesses included: the caller sets the threshold."""

    def name_box(self, frame: Frame, box: Box) -> Detection:
        """The best name for that very box."""


@runtime_checkable
class Embedder(Protocol):
    """A detector that has an embedding may offer it, and `evaluate`'s report then plots it."""

    def embed(self, frame: Frame, box: Box) -> Array:
        """(d,) floats for that box, close in Euclidean distance to those of the same thing."""


class Grain(Enum):
    """How closely an area is searched. A coarse search may miss the smallest things."""

    COARSE = auto()
    USUAL = auto()
    FINE = auto()


class Focus(NamedTuple):
    """What of a frame needs a look, given what is being followed in it and what is wanted.

    Attributes:
        area: where to search for anything; None for nowhere.
        checked: things that were near these boxes a moment ago, and are to be boxed again.
        trusted: things that are surely still there, and need not be reported.
        threshold: what could not reach this score need not be looked at.
        close: where to search at the picture's own resolution, for things too small for `area`.
            In a box over 256 pixels square, larger things may be passed over.
        ignored: where nothing is wanted.
        reduction: a detector's own note of how many times smaller the `Frame.draft` is.
    """

    area: Box | None
    checked: Sequence[Detection] = ()
    trusted: Sequence[Detection] = ()
    grain: Grain = Grain.USUAL
    threshold: float = DEFAULT_THRESHOLD
    close: Sequence[Box] = ()
    ignored: Sequence[Box] = ()
    reduction: float = 1.0


@runtime_checkable
class Focusing(Protocol):
    """A detector that is quicker on part of a frame is asked about footage more often."""

    def find_in(self, frame: Frame, focus: Focus) -> list[Detection]:
        """As `Detector.find`."""


def guesses_of(
    detector: Detector,
    frame: Frame,
    threshold: float,
    thorough: bool = False,
    focus: Focus | None = None,
) -> list[Detection]:
    """As `Detector.find`, as far and as finely as is asked, if the detector can heed that."""
    focus = focus or Focus(Box(0, 0, *frame.size))
    if isinstance(detector, Focusing):
        grain = Grain.FINE if thorough else focus.grain
        guesses = detector.find_in(frame, focus._replace(grain=grain, threshold=threshold))
    else:
        guesses = detector.find(frame)
    return [one for one in guesses if not one.box.is_mostly_in(focus.ignored)]


class KeptNetwork(NamedTuple):
    """`is_current` if this version of the engine trained it, on this very evidence."""

    arrays: Arrays
    is_current: bool


class TrainingSet(Protocol):
    """All of a memory's evidence, and a place for a network that outlasts the caches."""

    def encodings(self) -> Sequence[Encoding]: ...

    def kept(self) -> KeptNetwork | None: ...

    def keep(self, network: Arrays) -> None: ...


class Engine(Protocol):
    """Learns in two stages, whose results are plain arrays and depend only on their input.

    Subclass it. The defaults suit an engine that trains no network of its own.

    Attributes:
        version: keys the caches: see `version_of`.
        per_object: whether each object gets a model of its own, so a lesson refits only its own.
        learns_quickly: whether a person can wait for it to learn between two questions.
    """

    version: str
    per_object: bool
    learns_quickly: bool = True

    @abstractmethod
    def encode(self, shot: Shot) -> Arrays:
        """The costly stage: describe one shot, without regard to the views' names."""

    @abstractmethod
    def fit(self, encodings: Sequence[Encoding], job: Job) -> Arrays:
        """A model of the objects numbered in the encodings, in an order not that of teaching."""

    @abstractmethod
    def detector(self, models: Sequence[Arrays], names: Sequence[str]) -> Detector:
        """Make ready to answer, from a model for each name or one for all. There is a name."""

    def likeness_to(
        self, frame: Frame, region: View, embedding: Array
    ) -> Callable[[Arrays, int], float] | None:
        """How like that region an encoding's nth view is, by no network; None if it cannot tell.

        It is 1 for the same sight, and under 0.91 for any other thing, however similar.
        """
        return None

    def trained(self, evidence: TrainingSet, job: Job) -> Engine:
        """The engine that is to `fit` models of that evidence. Its `version` keys them."""
        return self

    def check_can_learn(self, evidence: TrainingSet) -> None:
        """Raise a `ModelError` that says what to install, if a new lesson could not be used."""
        return


def version_of(settings: object, *stages: ModuleType | Path) -> str:
    """A digest of an engine's frozen settings, and of the modules or files that make its arrays."""
    files = (one if isinstance(one, Path) else Path(inspect.getfile(one)) for one in stages)
    parts = repr(settings), *(file.read_text("utf-8") for file in files)
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]
