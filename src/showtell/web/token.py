"""The token, kept from one start to the next so that a bookmark goes on working."""

import logging
import os
import re
import secrets
from contextlib import suppress
from pathlib import Path

from showtell.core.errors import InputError
from showtell.core.files import write_privately

log = logging.getLogger(__name__)

TOKEN = re.compile(r"[A-Za-z0-9_-]{16,}")
_SECRET_BYTES = 18


def new_token() -> str:
    return secrets.token_urlsafe(_SECRET_BYTES)


def kept_token(memory: Path, *, renew: bool = False) -> str:
    """It lies beside the memory and not in it, since a memory is copied and handed on."""
    path = memory.with_name(f"{memory.name}.token")
    with suppress(OSError, UnicodeError):
        if not _is_private(path):
            log.warning("Others could read or change %s, so the link is a new one.", path)
        elif not renew and TOKEN.fullmatch(token := path.read_text("ascii").strip()):
            return token
    token = new_token()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_privately(path, f"{token}\n".encode(), ".token-")
    except OSError as error:
        if renew:  # Or the old one would be back at the next start.
            raise InputError(f"Could not renew the token in {path}: {error.strerror}.") from None
        log.warning(
            "Could not write %s (%s), so this link lasts only until the server stops. "
            "For one that lasts, set SHOWTELL_TOKEN.",
            *(path, error.strerror),
        )
    return token


def _is_private(path: Path) -> bool:
    status = path.stat()
    # Windows has no such bits, and keeps each user's folders private.
    return os.name == "nt" or (status.st_uid == os.getuid() and not status.st_mode & 0o077)
