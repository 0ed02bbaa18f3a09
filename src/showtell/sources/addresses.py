"""Stream addresses, and how to show one without its secrets."""

from __future__ import annotations

import hashlib
import os
import re

SCHEMES = ("rtsp", "rtsps", "http", "https")
HIDDEN = "***"

# Two letters at least, so that Windows' C://clip.mp4 is a path.
_ADDRESS = re.compile(r"\s*([a-z][a-z0-9+.-]+)://(.*?)\s*", re.IGNORECASE | re.DOTALL)
# Settings that tell one stream of a camera from another. Any other may be a token.
_HARMLESS_SETTING = re.compile(
    r"(action|camera|channel|fps|profile|resolution|stream|subtype)=[a-z0-9]{1,10}", re.IGNORECASE
)
# Some recorders and clouds give each stream a random key, or a UUID, as a part of its path.
_KEY = re.compile(r"[A-Za-z0-9]{16,}|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4,12}){4}")
_PASSWORDS = re.compile(
    r"^([^:/@]*):.*@|(?<![a-z])(?:pass(?:w(?:or)?d)?|pwd?|loginpas)=[^&;/]*", re.I | re.S
)
_ROUNDS, _DIGEST_BYTES = 100_000, 4
"""Slow and short, so that a digest is no way to guess what it stands for."""


def split_address(text: str) -> tuple[str, str] | None:
    """The scheme in lower case and all that follows ``://``; None if the text is no address."""
    match = _ADDRESS.fullmatch(text)
    return (match[1].lower(), match[2]) if match else None


def masked(text: str) -> str:
    """An address, even a mistyped one, without its user, password or tokens.

    URL parsers are no help: people paste passwords with a raw ``@``, ``/`` or ``#`` in them.

    Example:
        >>> masked("rtsp://admin:p@ss/word@camera.local/live?channel=2&token=abc")
        'rtsp://***@camera.local/live?channel=2&token=***'
    """
    parts = split_address(text)
    start, rest = (f"{parts[0]}://", parts[1]) if parts else ("", text)
    login, at, place = rest.rpartition("@")
    if re.search(r"\?|/.*=", login):
        # The @ may be inside a setting, and then what follows it is secret too.
        return start + HIDDEN
    path, mark, query = re.split(r"([?#]|$)", place, maxsplit=1)
    # Some cameras take their login in the path: /user=admin&password=...
    path = re.sub(r"=.*", f"={HIDDEN}", path, flags=re.DOTALL)
    host, slash, path = path.partition("/")
    path = host + slash + _KEY.sub(lambda key: key[0] if _is_wordy(key[0]) else HIDDEN, path)
    settings = "&".join(_masked_setting(setting) for setting in query.split("&") if setting)
    return start + (f"{HIDDEN}@" if at else "") + path + mark + settings


def identity_of(address: str) -> str:
    """The masked address, and a digest that tells it from others that are masked alike.

    A new password leaves it as it was.

    Example:
        >>> a, b, c = (f"rtsp://me:{end}" for end in ("1@nvr?id=7", "2@nvr?id=7", "1@nvr?id=8"))
        >>> identity_of(a) == identity_of(b) != identity_of(c)
        True
    """
    label, parts = masked(address), split_address(address)
    if not parts or label == "://".join(parts):
        return label
    rest = _PASSWORDS.sub(r"\1@", parts[1]).encode(errors="backslashreplace")
    digest = hashlib.pbkdf2_hmac("sha256", rest, b"showtell source", _ROUNDS, _DIGEST_BYTES)
    return f"{label} {digest.hex()}"


def path_label(text: str) -> str:
    """What was given as a path, masked if it is an address after all."""
    is_missing = not os.path.exists(text)  # noqa: PTH110 (Path's test raises for a long name)
    return masked(text) if split_address(text) or (_may_hold_a_login(text) and is_missing) else text


def _may_hold_a_login(text: str) -> bool:
    """Whether a path that names no file looks like a mistyped address."""
    return bool(re.search(r"^(rtsps?|https?):|..:.*@|\?.*=", text, re.IGNORECASE))


def _is_wordy(text: str) -> bool:
    """As in videoStreamMain1: words of three letters or more, and perhaps a number."""
    return bool(re.fullmatch(r"[A-Za-z][a-z]{2,}(?:[A-Z][a-z]{2,})*[0-9]{0,4}", text))


def _masked_setting(setting: str) -> str:
    if _HARMLESS_SETTING.fullmatch(setting):
        return setting
    key, _, value = setting.partition("=")
    return f"{key}={HIDDEN}" if value.strip("=") else HIDDEN
