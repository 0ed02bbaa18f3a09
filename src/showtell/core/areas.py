"""The parts of a camera's picture that have a name, and those in which nothing is to be found."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real

from showtell.core.box import Box
from showtell.core.errors import InputError
from showtell.core.names import new_name


@dataclass(frozen=True, init=False)
class Areas:
    """Zones and ignored areas, each ``x0, y0, x1, y1`` in pixels of a picture of that `size`.

    One that is partly outside the picture is cut to it, and one wholly outside raises `InputError`.

    Example:
        >>> Areas((640, 360), {"table": (0, 180, 320, 400)}).scaled_to((1920, 1080)).zones
        {'table': Box(x0=0.0, y0=540.0, x1=960.0, y1=1080.0)}
    """

    size: tuple[int, int]
    zones: dict[str, Box]
    ignored: list[Box]

    def __init__(
        self,
        size: Sequence[int],
        zones: Mapping[str, Sequence[float]] | None = None,
        ignored: Iterable[Sequence[float]] = (),
    ) -> None:
        if len(size) != 2 or not all(isinstance(side, Real) and side >= 1 for side in size):
            raise InputError(f"A picture's size is its width and height in pixels, not {size}.")
        object.__setattr__(self, "size", (int(size[0]), int(size[1])))
        named = {
            new_name(name): self._inside(box, f'The zone "{name}"')
            for name, box in (zones or {}).items()
        }
        object.__setattr__(self, "zones", named)
        object.__setattr__(self, "ignored", [self._inside(b, "An ignored area") for b in ignored])

    def scaled_to(self, size: tuple[int, int]) -> Areas:
        """The same parts of the view, in a picture of another resolution."""
        factors = size[0] / self.size[0], size[1] / self.size[1]
        zones = {name: box.scaled(*factors) for name, box in self.zones.items()}
        return Areas(size, zones, [box.scaled(*factors) for box in self.ignored])

    def _inside(self, box: Sequence[float], what: str) -> Box:
        is_four = isinstance(box, Iterable) and [isinstance(e, Real) for e in box] == [True] * 4
        if not (is_four and box[0] < box[2] and box[1] < box[3]):
            raise InputError(f"{what} must be x0,y0,x1,y1, with x0 < x1 and y0 < y1, not {box}.")
        inside = Box(*map(float, Box(*box).clipped(*self.size)))
        if not inside.area:
            corners = ",".join(f"{edge:g}" for edge in box)
            raise InputError(
                f"{what}, {corners}, lies outside the picture, which is "
                f"{self.size[0]}x{self.size[1]}."
            )
        return inside
