"""What ``only`` stands for while the memory changes under a running search."""

from __future__ import annotations

from collections.abc import Iterable

from showtell.store.catalogue import list_objects
from showtell.store.database import Database


class Selection:
    """The objects that have one of these names, or have had since this was made."""

    def __init__(self, database: Database, names: Iterable[str], revision: int | None) -> None:
        self._database, self._given = database, frozenset(names)
        self._ids: set[int] = set()
        self._names, self._revision = self._read(), revision

    def names(self, revision: int | None) -> frozenset[str]:
        """What they are called at that revision of the memory."""
        if revision != self._revision:
            self._names, self._revision = self._read(), revision
        return self._names

    def _read(self) -> frozenset[str]:
        objects = list_objects(self._database)
        self._ids |= {one.id for one in objects if one.name in self._given}
        return self._given | {one.name for one in objects if one.id in self._ids}
