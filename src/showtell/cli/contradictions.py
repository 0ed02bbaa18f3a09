"""Telling of the lessons that a correction contradicts, and offering to forget them."""

import shlex
import sys
from collections.abc import Iterable

import typer

import showtell
from showtell.cli.terminal import inert, say


def records(contradictions: Iterable[showtell.Contradiction]) -> list[dict[str, object]]:
    """For ``--json``."""
    return [
        {"name": one.name, "lesson": one.lesson.id, "view": one.view, "is_all": one.is_all}
        for one in contradictions
    ]


def offer_to_forget(
    memory: showtell.Memory, contradictions: Iterable[showtell.Contradiction], own_memory: bool
) -> None:
    """Asks on a terminal. Elsewhere, or if refused, it gives the command."""
    for one in contradictions:
        lesson = one.lesson
        part = "lesson" if one.view is None else "view"
        what = (
            f"lesson {lesson.id}"
            if one.view is None
            else f"view {one.view}, of lesson {lesson.id},"
        )
        say(f'But {what} taught this very thing as "{one.name}" ({lesson.source}).')
        loss = f', and with it "{one.name}"' if one.is_all else ""
        question = inert(f"If that was a mistake: forget the {part}{loss}, for good?")
        is_asked = sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()
        if is_asked and typer.confirm(question, err=True):
            memory.forget(one.name, lesson.id, view=one.view)
            say(f"Forgot the {part}{loss}.")
            continue
        words = [f"--{part}", str(one.view or lesson.id)]
        words += ["--memory", str(memory.path)] if own_memory else []
        words = [*words, "--", one.name] if one.name.startswith("-") else [one.name, *words]
        say(f"To forget the {part}{loss}: showtell forget {shlex.join(words)}")
