"""Hearing the name in a clip that says, for example, "This is a red ball"."""

from __future__ import annotations

import os
import re
import threading
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from showtell.core.errors import ModelError
from showtell.sources.sound import read_sound

if TYPE_CHECKING:
    from showtell.models.whisper import Whisper


_MOST_WORDS = 6

# In order: "This is my dog, he is called Rex" means Rex.
_OPENINGS = (
    r"(?:(?:is|are|'s|'re) (?:called|named)|name is|call (?:it|this|them))",
    r"(?:this is|this one is|these are|(?:here|that|it)(?: is|'s)|(?:here|those|they) are|they're"
    r"|look at|i(?: am|'m) holding|(?:i|we) have)",
)
_LEADING = re.compile(r"^(?:(?:um|uh|just|an?|the|my|our|some|this|these) )+", re.IGNORECASE)
_REST_OF_SENTENCE = re.compile(
    r" (?:that|which|here|now|so|because|but|and (?:i|it|this|you|we|they|now))\b.*", re.IGNORECASE
)
# What people say to a camera when they are not naming anything.
_CHATTER = re.compile(
    r"\b(?:i|me|you|we|he|she|it|they|this|that|is|are|was|not|no|yes|yeah|ok|okay|oh|um|uh|hmm"
    r"|hello|hi|bye|thanks|so|well|look|let's|go|ready|wait|done|alright|all right|recording"
    r"|working|called|named)\b|^(?:an?|the|my|on)$",
    re.IGNORECASE,
)


def name_in(said: str) -> str | None:
    """The name, without its article; None if the words name nothing.

    A few words on their own are taken for the name, which works in any language.

    Example:
        >>> name_in("Okay, this is a red ball and I'm turning it."), name_in("Thank you.")
        ('red ball', None)
    """
    said = " ".join(said.replace("\u2019", "'").split())
    clauses = re.findall(r"((?:[^,.;:!?\u3002]|[,.](?=\w))+)([,.;:!?\u3002]|$)", said)
    statements = [clause.strip() for clause, mark in clauses if mark != "?"]
    for opening in _OPENINGS:
        for statement in statements:
            match = re.search(rf"\b{opening} (.+)", statement, re.IGNORECASE)
            if match and (name := _as_name(match[1])):
                return name
    if len(said.split()) > _MOST_WORDS:
        return None
    names = (_as_name(statement) for statement in statements)
    # Its capitals only mark the start of a sentence.
    return next((re.sub(r"\b\w[a-z]+", lambda w: w[0].lower(), n) for n in names if n), None)


def _as_name(words: str) -> str | None:
    name = _LEADING.sub("", _REST_OF_SENTENCE.sub("", words)).strip(' "-')
    is_name = re.search(r"\w", name) and len(name.split()) <= _MOST_WORDS
    return name if is_name and not _CHATTER.search(name) else None


# Whisper's own window and sample rate.
SECONDS = 30
_RATE = 16_000

_loading = threading.Lock()


@dataclass(frozen=True)
class Heard:
    """What somebody said.

    Attributes:
        text: their words; empty for silence or noise.
        name: "red ball" for "This is a red ball."; None if the words name nothing.
    """

    text: str
    name: str | None


def can_listen() -> bool:
    """Whether the ``speech`` extra is installed."""
    return all(map(find_spec, ("torch", "transformers")))


def listen(path: str | os.PathLike[str]) -> Heard:
    """Recognise the speech in the first 30 seconds of a video or sound file, on this machine.

    Whisper comes from the folder in ``SHOWTELL_WHISPER``, or else once from the hub.

    Raises:
        InputError: the file cannot be read.
        ModelError: the ``speech`` extra or the model is missing.
    """
    if not can_listen():
        raise ModelError(
            "Listening needs PyTorch and transformers. Install the extra: "
            'run pip install ".[speech]" in your clone of showtell.'
        )
    samples = read_sound(path, _RATE, SECONDS)
    if not samples.any():
        return Heard("", None)
    with _loading:
        whisper = _whisper(os.environ.get("SHOWTELL_WHISPER"))
    text = whisper.transcribe(samples, _RATE)
    return Heard(text, name_in(text))


@cache
def _whisper(folder: str | None) -> Whisper:
    from showtell.models.whisper import Whisper

    return Whisper(Path(folder) if folder else None)
