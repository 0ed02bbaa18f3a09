"""What the server keeps between requests, for a while."""

from __future__ import annotations

import secrets
import threading
from time import monotonic
from typing import Generic, Protocol, TypeVar

from fastapi import HTTPException

KEPT_SECONDS = 30 * 60


class Kept(Protocol):
    @property
    def is_busy(self) -> bool: ...

    def discard(self) -> None: ...


Item = TypeVar("Item", bound=Kept)


class ExpiringCache(Generic[Item]):
    """Items under ids that cannot be guessed. Idle ones go when they are old, or crowded out."""

    def __init__(self, noun: str, room: int) -> None:
        self._noun, self._room = noun, room
        self._items: dict[str, Item] = {}
        self._used: dict[str, float] = {}
        self._lock = threading.RLock()

    def put(self, item: Item) -> str:
        key = secrets.token_hex(12)
        with self._lock:
            self._items[key], self._used[key] = item, monotonic()
            self.sweep()
        return key

    def get(self, key: str) -> Item:
        with self._lock:
            if key not in self._items:
                raise HTTPException(404, f"That {self._noun} is no longer kept. Start again.")
            self._used[key] = monotonic()
            return self._items[key]

    def items(self) -> list[tuple[str, Item]]:
        """Oldest first. This is no use of them, and keeps none for longer."""
        with self._lock:
            return list(self._items.items())

    def drop(self, key: str) -> None:
        with self._lock:
            self.get(key).discard()
            del self._items[key], self._used[key]

    def sweep(self) -> None:
        with self._lock:
            for key in sorted(self._used, key=self._used.__getitem__):
                if self._items[key].is_busy:
                    self._used[key] = monotonic()
                elif len(self._items) > self._room or monotonic() - self._used[key] > KEPT_SECONDS:
                    self.drop(key)

    def clear(self) -> None:
        with self._lock:
            for key in list(self._items):
                self.drop(key)
