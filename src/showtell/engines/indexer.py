"""What an engine may add, so that a photo library is searched without reading every photo."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from showtell.core.arrays import Array
    from showtell.core.frame import Frame
    from showtell.engines.protocol import Detector


class Indexer(Protocol):
    """Objects go by their place among the detector's names. Threads may share it.

    Attributes:
        version: summaries of another must be made again, which may take hours.
        longest_side: a picture need not be decoded larger than this.
    """

    version: str
    longest_side: int

    def summarise(self, frame: Frame) -> bytes:
        """What is kept of a picture. It owes nothing to any lesson."""

    def promise(self, detector: Detector, own: int, summaries: Sequence[bytes]) -> Array:
        """For each picture, about 1 if it shows the object as taught, and 0 if nothing like it."""

    def standing(self, detector: Detector, own: int) -> float:
        """Changes when other objects alter this one's scores even in pictures without them."""
