"""Everything that a user can cause is one of these, with a message fit to show them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any


class ShowtellError(Exception):
    """The base of all errors that showtell raises on purpose."""


class InputError(ShowtellError):
    """A picture, video, camera, stream, label file or argument cannot be used."""


class LoginError(InputError):
    """A camera or server refused the login. Trying again may get the account locked."""


class AmbiguousError(InputError):
    """Several finds could be meant. Nothing was saved.

    Attributes:
        choices: their `Detection`s, best first.
    """

    def __init__(self, message: str, choices: Sequence[Any] = ()) -> None:
        super().__init__(message)
        self.choices = list(choices)


class LessonError(ShowtellError):
    """The footage shows no object to learn. Nothing was saved.

    Attributes:
        lesson: from `Memory.prepare`, a `Lesson` without shots, if a `repick` may yet find one.
    """

    lesson: Any = None


class StoreError(ShowtellError):
    """The memory file cannot be opened, read or written."""


class UnknownObjectError(ShowtellError):
    """The memory holds no object, or no lesson, by that name."""


class NameTakenError(ShowtellError):
    """A rename would merge two objects, and no merge was asked for."""


class ChangedError(ShowtellError):
    """An object is no longer at the revision that the caller saw. Nothing was changed."""


class ModelError(ShowtellError):
    """A pretrained network is missing or damaged."""


class CancelledError(ShowtellError):
    """The caller's cancel hook asked to stop."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turns a failed import inside the block into advice on how to install the extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f'{purpose} needs {error.name}. In your clone, run: pip install ".[{extra}]"'
        ) from None
