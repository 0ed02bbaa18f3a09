"""Talking to the user: answers on stdout, all else on stderr, and their text never as markup."""

import io
import json
import logging
import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

import typer
from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

import showtell

stderr = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)

# Control codes, line separators and changes of writing direction: a terminal would obey them.
_OBEYED = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")

_masks: dict[str, str] = {}
"""Each way of writing an address that the user gave, and what is printed in its place."""


def set_up() -> None:
    """Print the library's advice, and spell out any character that the terminal cannot encode."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    logger = logging.getLogger("showtell")
    logger.handlers = [_AdviceHandler()]
    logger.setLevel(logging.INFO)


def keep_secret(words: Iterable[str]) -> None:
    """Mask these words wherever they are printed, if they hold a login or a token.

    An address given in the wrong place is quoted back as a name, a number or a path.
    """
    for word in words:
        text = re.sub(r"^--[\w-]+=", "", word)
        is_prose = ": " in text and ":/" not in text
        if not is_prose and (label := showtell.source_label(text)) != text and "***" in label:
            forms = {text: label, str(Path(text)): label}
            if login := re.search(r"(?:.*?:/+)?(.+:.*@)", text, re.DOTALL):
                forms[login[1]] = "***@"  # For messages that quote only a part
            for form, mask in forms.items():
                by_typer = _OBEYED.sub(lambda match: f"\\x{ord(match[0]):02x}", form)
                _masks.update(dict.fromkeys([form, repr(form)[1:-1], by_typer], mask))


def without_secrets(text: str) -> str:
    for secret in sorted(_masks, key=len, reverse=True):
        text = text.replace(secret, _masks[secret])
    return text


def inert(text: str) -> str:
    r"""The text with whatever a terminal would obey spelled out.

    >>> print(inert("mug\x1b[2J"))
    mug\x1b[2J
    """
    return _OBEYED.sub(lambda match: ascii(match[0])[1:-1], without_secrets(text))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def corners(box: Iterable[float]) -> str:
    """A box as ``--box`` takes it."""
    return ",".join(str(round(edge)) for edge in box)


def say(line: str = "") -> None:
    print(inert(line), flush=True)


def say_path(path: str, null: bool = False) -> None:
    """A pipe gets the name's very bytes, and then a line break or a NUL."""
    if not null and (sys.stdout.isatty() or not isinstance(sys.stdout, io.TextIOWrapper)):
        say(path)
    elif not null and "\n" in path:  # Read as two paths, it could name other files.
        warn(f"Left out {path!r}, whose name holds a line break. `photos` has --null for that.")
    else:
        sys.stdout.buffer.write(os.fsencode(path) + (b"\0" if null else b"\n"))
        sys.stdout.buffer.flush()


def say_json(record: Mapping[str, object]) -> None:
    """One line of ASCII, which every terminal and pipe can carry."""
    print(json.dumps(record), flush=True)


def say_table(rows: Iterable[Sequence[str | float | None]], indent: str = "") -> None:
    """Aligned columns, those ending in a number to the right. No cell is ever wrapped or cut."""
    columns = []
    for values in zip(*rows, strict=True):
        cells = [_cell(value) for value in values]
        width = max(map(cell_len, cells))
        padded = [(cell, " " * (width - cell_len(cell))) for cell in cells]
        numeric = not isinstance(values[-1], str)
        columns.append([space + cell if numeric else cell + space for cell, space in padded])
    for row in zip(*columns, strict=True):
        say(indent + "  ".join(row).rstrip())


def _cell(value: str | float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.2f}" if isinstance(value, float) else inert(str(value))


def advise(message: str, style: str | None = None) -> None:
    stderr.print("\n".join(map(inert, without_secrets(message).split("\n"))), style=style)


def warn(message: str) -> None:
    advise(message, "yellow")


def complain(message: str) -> None:
    advise(message, "red")


def confirm(question: str, yes: bool) -> None:
    """Return if the user agrees, or did so with ``--yes``; otherwise exit with status 1."""
    if yes:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        complain(f"{question}\nThere is no terminal to ask on, so nothing was changed. Add --yes.")
        raise typer.Exit(1)
    if not typer.confirm(inert(question), err=True):
        advise("Nothing was changed.")
        raise typer.Exit(1)


class _AdviceHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        (warn if record.levelno >= logging.WARNING else advise)(record.getMessage())


class ProgressBar:
    """A bar for the current stage, which leaves no trace and is drawn only on a terminal.

    A camera's countdown is printed everywhere, because someone is waiting for it.
    """

    def __init__(self) -> None:
        self._stage = ""
        self._bar: Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        if stage != self._stage:
            self._stage = stage
            self.clear()
            if stage == "Recording":
                advise("Recording. Move it about, and turn it slowly.", "bold green")
        if total is not None and done >= total:
            self.clear()
        elif stage == "Get ready" and total:
            advise(f"Hold it up to the camera: {total - done}", "bold")
        elif stderr.is_interactive:
            bar = self._bar or self._start(stage, total)
            bar.update(bar.task_ids[0], completed=done, total=total)

    def clear(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def _start(self, stage: str, total: int | None) -> Progress:
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(compact=True),
            console=stderr,
            transient=True,
            # Answers scroll above the bar when both share a terminal; a pipe's are left alone.
            redirect_stdout=sys.stdout.isatty(),
            redirect_stderr=False,
        )
        self._bar.add_task(inert(stage), total=total)
        self._bar.start()
        return self._bar
