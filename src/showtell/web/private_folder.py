"""A temporary folder that is erased however its process ends."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = "showtell-uploads-"
_LOCK = "lock"

# Its input ends when the server does, even by a kill.
_JANITOR = "import shutil, sys; shutil.rmtree(sys.stdin.buffer.read(), ignore_errors=True)"


class PrivateFolder:
    """A small process outlives this one to erase it. After a power cut, the next server does."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX))
        self._lock = FileLock(self.path / _LOCK, thread_local=False)
        self._lock.acquire()
        self._janitor = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _JANITOR],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Out of reach of the terminal's signals.
        )
        assert self._janitor.stdin
        self._janitor.stdin.write(os.fsencode(self.path))
        for other in set(self.path.parent.glob(f"{_PREFIX}*")) - {self.path}:
            self._erase_if_abandoned(other)

    def close(self) -> None:
        self._lock.release()
        shutil.rmtree(self.path, ignore_errors=True)
        self._janitor.communicate()

    def _erase_if_abandoned(self, folder: Path) -> None:
        with suppress(OSError):  # As when its server holds the lock.
            is_ours = folder.lstat().st_uid == self.path.stat().st_uid
            # One with no files may be a server's that is about to take the lock.
            if is_ours and any(file.name != _LOCK for file in folder.iterdir()):
                with FileLock(folder / _LOCK, timeout=0):
                    pass
                shutil.rmtree(folder)
