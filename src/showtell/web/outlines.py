"""Outlines that were shown, kept so that a correction saves the very one."""

from __future__ import annotations

from dataclasses import dataclass, replace

import showtell
from showtell.web.expiring_cache import ExpiringCache

_MOST_KEPT = 128
"""Enough to undo every click on two pictures. Each is about 1 MB at most."""


@dataclass(frozen=True)
class _ShownOutline:
    picture: str
    thing: showtell.Detection
    is_busy = False

    def discard(self) -> None:
        pass


class Outlines(ExpiringCache[_ShownOutline]):
    def __init__(self) -> None:
        super().__init__("outline", _MOST_KEPT)

    def keep(self, picture: str, thing: showtell.Detection) -> str:
        # The mask is a slice, which would keep the whole picture's alive.
        mask = None if thing.mask is None else thing.mask.copy()
        return self.put(_ShownOutline(picture, replace(thing, mask=mask)))

    def thing(self, key: str, picture: str) -> showtell.Detection:
        shown = self.get(key)
        if shown.picture != picture:
            raise showtell.InputError("That outline is of another picture.")
        return shown.thing
