"""What counts as a name, and when two are the same."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import cast

from showtell.core.errors import InputError

THING_NAME = re.compile(r"thing-([0-9]{1,100})")

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
"""Unicode's category Cc. No command line can carry a NUL, and no text field a line break."""


def checked_name(name: str) -> str:
    r"""The name as it is stored and looked up: with composed accents (NFC).

    Example:
        >>> checked_name("cafe\u0301") == "caf\u00e9"
        True
    """
    if not isinstance(name, str):
        raise InputError(f"A name must be text, not {type(name).__name__}.")
    if not name.strip():
        raise InputError('A name cannot be empty. Give one such as "blue mug".')
    if storable(name) != name:
        raise InputError(
            f'The name "{storable(name)}" is not valid Unicode. '
            "Check that the terminal or file it came from uses UTF-8."
        )
    return unicodedata.normalize("NFC", name)


def new_name(name: str) -> str:
    """For an object or a place to be given. Older memories may hold names that this refuses."""
    name = checked_name(name)
    if control := _CONTROL.search(name):
        raise InputError(
            f'The name "{spelled_out(name)}" holds the control character U+{ord(control[0]):04X}. '
            "Give it without."
        )
    return name


def spelled_out(name: str) -> str:
    r"""With its control characters written as the command line prints them.

    Example:
        >>> print(spelled_out("mug\0\n"))
        mug\x00\n
    """
    return _CONTROL.sub(lambda control: ascii(control[0])[1:-1], name)


def listed_names(only: str | Iterable[str] | None) -> list[str] | None:
    """What a caller's ``only`` asks for: one name or several, or with None all."""
    if only is None:
        return None
    is_several = isinstance(only, Iterable) and not isinstance(only, str | bytes)
    return [checked_name(name) for name in (only if is_several else [cast(str, only)])]


def storable(text: str) -> str:
    """Text that SQLite accepts: the undecodable bytes that a path may hold are spelled out."""
    return text.encode(errors="backslashreplace").decode()


def thing_names(taken: Iterable[str]) -> Iterator[str]:
    """Names for objects that nobody has named, counting on from the highest in use.

    Example:
        >>> next(thing_names(["mug", "thing-2"]))
        'thing-3'
    """
    matches = map(THING_NAME.fullmatch, taken)
    highest = max((int(match[1]) for match in matches if match), default=0)
    return (f"thing-{number}" for number in itertools.count(highest + 1))
