"""Writing a file whole or not at all, so that a failure never costs the one that it replaces."""

import errno
import os
import secrets
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

_LONGEST_STEM = 50
"""Characters of four bytes that leave a draft's name within a file system's 255."""


def write_whole(path: Path, content: bytes) -> None:
    """As `Path.write_bytes`: it follows a link, and a file keeps its permissions."""
    path = Path(os.path.realpath(path))
    if path.exists() and not path.is_file():  # A pipe or a device must stay what it is.
        path.write_bytes(content)
        return
    draft = draft_for(path)
    try:
        draft.write_bytes(content)
        put_in_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def draft_for(path: Path) -> Path:
    """A new name beside it, with the same ending. Raises if the file is write-protected."""
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    return path.with_stem(f"{path.stem[:_LONGEST_STEM]}.partial-{secrets.token_hex(4)}")


def put_in_place(draft: Path, path: Path) -> None:
    with draft.open("r+b") as file:
        os.fsync(file)  # A network drive may say only now that it is full.
    with suppress(OSError):  # The file is new, or its disk has no permissions.
        shutil.copymode(path, draft)
    draft.replace(path)


def write_privately(path: Path, content: bytes, draft_prefix: str) -> None:
    """For its owner alone, whoever could read the file that it replaces.

    Args:
        draft_prefix: starts the name of the draft beside it, which only a kill leaves behind.
    """
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=draft_prefix)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
