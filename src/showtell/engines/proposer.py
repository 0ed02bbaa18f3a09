"""An engine's part in discovery. Linking, merging, searching again and saving are done for it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias

from showtell.core.arrays import Array, Mask
from showtell.core.box import Box
from showtell.core.job import Job
from showtell.sources.sampler import SampledClip

LONGEST_GAP = 1.1  # seconds


@dataclass(frozen=True, eq=False)
class Proposal:
    """A region of one sampled frame that may be a thing.

    Attributes:
        place: the frame's position in the sampled clip.
        box: in the full-size picture.
        strength: from 0 to 1, how sure its proposer is that this is one whole thing.
        mask: its outline, at any size, stretched over `box`; None if only the box is known.
        descriptor: of length 1, alike for alike regions; None to link by place alone.
    """

    place: int
    box: Box
    strength: float = 1.0
    mask: Mask | None = field(default=None, repr=False)
    descriptor: Array | None = field(default=None, repr=False)


Tubelet: TypeAlias = list[Proposal]
"""In order of time, at most one to a frame."""


def seen_together(one: Sequence[Proposal], other: Sequence[Proposal]) -> bool:
    """Whether some frame holds both, which makes them two things however alike they look."""
    return not {seen.place for seen in one}.isdisjoint(seen.place for seen in other)


class RegionProposer(Protocol):
    """Says where things may be, and which tubelets look alike."""

    @property
    def stride(self) -> int:
        """It wants every so-manyth frame of the clip: 1, 2, 5 or 10."""

    def propose(self, clip: SampledClip, job: Job) -> list[Proposal]:
        """Regions that may be things, in any of the clip's frames. Those of a frame are apart."""

    def compare(self, clip: SampledClip, tubelets: Sequence[Tubelet], job: Job) -> Array:
        """(n, n) likeness of one or more tubelets, 0 to 1: above 0.5 for the same thing."""
