"""Scratch folders of the user's pictures, which even a killed process does not leave for good."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_LOCK = ".lock"


@contextmanager
def scratch_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """A private folder for the length of the block."""
    erase_abandoned(parent, prefix)
    folder = parent / f"{prefix}{secrets.token_hex(4)}"
    with _claimed(folder, patience=-1):
        folder.mkdir(mode=0o700)
        yield folder


def erase_abandoned(parent: Path, prefix: str) -> None:
    """Erase the scratch folders whose process has ended, which freed their locks."""
    pattern = f"{prefix}{'[a-z0-9_]' * 8}"
    with suppress(OSError):
        locked = [lock.with_suffix("") for lock in parent.glob(pattern + _LOCK)]
        for folder in {*locked, *filter(os.path.isdir, parent.glob(pattern))}:
            with suppress(OSError), _claimed(folder, patience=0):  # TimeoutError: it is in use.
                pass


@contextmanager
def _claimed(folder: Path, patience: float) -> Iterator[None]:
    """Hold the lock beside the folder, and then erase both."""
    from filelock import FileLock  # It takes longer to import than most commands can spare.

    lock = folder.with_name(folder.name + _LOCK)
    with FileLock(lock, patience):
        try:
            yield
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(OSError):  # Windows refuses, and there the release removes it.
                lock.unlink()
