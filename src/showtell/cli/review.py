"""The ``review`` command."""

from __future__ import annotations

import json
import re
import sys
from typing import Annotated, Literal, NamedTuple

import typer

import showtell
from showtell.cli import options
from showtell.cli.terminal import (
    ProgressBar,
    advise,
    complain,
    corners,
    counted,
    inert,
    say,
    say_json,
    stderr,
)
from showtell.teaching.outcomes import DEFAULT_PICTURES, DEFAULT_QUESTIONS, DEFAULT_SECONDS

_ON_A_SHEET = 20
_KEYS = "y(es), n(o), is NAME, s(kip), u(ndo) or q(uit)"

Word = Literal["yes", "no", "skip", "undo", "quit"]
_WORDS: tuple[Word, ...] = "yes", "no", "skip", "undo", "quit"


def review(
    given: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE",
            help="Pictures, videos, ROS bags, folders of them, a camera number or a stream.",
        ),
    ],
    sheet: Annotated[
        bool, typer.Option("--sheet", help="Draw a numbered sheet, and answer by numbers.")
    ] = False,
    limit: Annotated[
        int, typer.Option(metavar="N", min=1, help="The most questions about each object.")
    ] = DEFAULT_QUESTIONS,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Ask only about this object. May be given again."),
    ] = None,
    pictures: Annotated[
        int,
        typer.Option(
            metavar="N", min=1, help="Of more pictures, search an even sample this large."
        ),
    ] = DEFAULT_PICTURES,
    seconds: Annotated[
        float, typer.Option(metavar="N", help="How long to watch a camera or stream.")
    ] = DEFAULT_SECONDS,
    recursive: options.Recursive = False,
    topic: options.Topic = None,
    as_json: options.Json = False,
    engine: options.Engine = None,
    memory_path: options.MemoryPath = None,
    model: options.ModelFolder = None,
    threads: options.Threads = None,
    device: options.Device = None,
) -> None:
    """Answer yes or no about the finds that it is least sure of.

    A few answers adapt it to a new place, camera or light. Each is saved at once, as a
    correction. With --json, each question is a line on stdout, and its answer a line on stdin.
    """
    if sheet and as_json:
        raise typer.BadParameter("--sheet cannot be used with --json.")
    sources = [options.source(text, topic) for text in given]
    with showtell.Memory(memory_path, engine=engine, model=model) as memory:
        with ProgressBar() as bar:
            questions = memory.questions(
                *sources,
                limit=limit,
                only=only,
                recursive=recursive,
                pictures=pictures,
                seconds=seconds,
                progress=bar,
            )
        with questions:
            for file in questions.unreadable:
                complain(file.error)
                if as_json:
                    say_json({"source": file.source, "error": file.error})
            _Interview(memory, questions, as_json).hold(sheet)
    if questions.unreadable:
        raise typer.Exit(1)


class _Reply(NamedTuple):
    word: Word
    name: str | None = None


class _Interview:
    def __init__(self, memory: showtell.Memory, review: showtell.Review, as_json: bool) -> None:
        self._memory, self._review, self._as_json = memory, review, as_json
        self._past: list[tuple[showtell.Question, int | None]] = []
        """Each question that is behind, with the lesson that its answer is."""

    def hold(self, by_sheets: bool) -> None:
        searched = counted(self._review.pictures, "picture")
        if not self._review.waiting:
            advise(f"Nothing is in doubt in {searched}.")
            return
        advise(f"Searched {searched}: about {counted(self._review.waiting, 'question')}.")
        try:
            self._by_sheets() if by_sheets else self._one_by_one()
        finally:
            kept = sum(lesson is not None for _, lesson in self._past)
            back = " `showtell correct --undo` takes back the latest." if kept else ""
            advise(f"Kept {counted(kept, 'answer')}.{back}")
        with ProgressBar() as bar:
            changes = self._review.changes(progress=bar)
        for one in changes:
            if self._as_json:
                say_json(vars(one))
            elif one.after == one.before:
                say(f"{one.name}: still found in {counted(one.after, 'picture')}")
            else:
                say(f"{one.name}: now found in {counted(one.after, 'picture')}, was {one.before:,}")
        if changes and changes[0].pictures < self._review.pictures:
            advise(f"That counts {changes[0].pictures:,} of the {searched}.")

    def _next(self, count: int) -> list[showtell.Question]:
        with ProgressBar() as bar:
            self._review.rethink(progress=bar)
        return self._review.take(count)

    def _one_by_one(self) -> None:
        again: list[showtell.Question] = []
        while again := again or self._next(1):
            question = again[-1]
            try:
                reply = self._ask(question)
                if reply.word == "quit":
                    return
                if reply.word == "undo":
                    again.append(self._undo())
                else:
                    self._heed(question, reply)
                    again.pop()
            except showtell.UnknownObjectError as error:  # Forgotten meanwhile, in another window.
                self._refuse(error)
                again.pop()
            except showtell.InputError as error:
                self._refuse(error)

    def _ask(self, question: showtell.Question) -> _Reply:
        number, picture = len(self._past) + 1, self._review.draw(question)
        if self._as_json:
            say_json(
                {
                    "question": number,
                    "name": question.name,
                    "score": round(question.score, 4),
                    "box": [round(edge) for edge in question.box],
                    "source": question.source,
                    "frame": question.frame,
                    "time": round(question.time, 3),
                    "picture": str(picture),
                }
            )
            line = _typed()
            return _Reply("skip") if line is None else _reply(line)  # The rest are still printed.
        say(f'{number}. Is this "{question.name}"? {_place(question)}')
        say(f"   See {picture}")
        line = _typed(f"   {_KEYS}: ")
        return _Reply("quit") if line is None else _reply(line)

    def _heed(self, question: showtell.Question, reply: _Reply) -> None:
        lesson = None
        if reply.word != "skip":
            yes = reply.word == "yes" or reply.name == question.name
            saved = self._memory.answer(question, yes, is_=None if yes else reply.name)
            lesson = saved.lesson
            if saved.new:
                advise(f'"{saved.is_}" is a new object.')
        self._past.append((question, lesson))

    def _undo(self) -> showtell.Question:
        if not self._past:
            raise showtell.InputError("There is no answer to undo.")
        question, lesson = self._past.pop()
        if lesson is not None:
            self._memory.undo_correction(lesson)
        return question

    def _refuse(self, error: showtell.ShowtellError) -> None:
        complain(str(error))
        if self._as_json:
            say_json({"error": str(error)})

    def _by_sheets(self) -> None:
        while taken := self._next(_ON_A_SHEET):
            names = [one.name for one in taken]
            taken.sort(key=lambda one: names.index(one.name))  # As the sheet's rows are.
            left = dict(enumerate(taken, start=1))
            for number, question in left.items():
                say(f'{number:>2}. "{question.name}"? {_place(question)}')
            say(f"See {self._review.draw(*taken)}")
            for reply, prompt in (
                (_Reply("yes"), "Which are right? Numbers, or all: "),
                (_Reply("no"), "Which are wrong? Numbers, or rest; others are skipped: "),
            ):
                chosen = _numbers(prompt, set(left)) if left else []
                if chosen is None:
                    return
                for number in chosen:
                    self._heed(left.pop(number), reply)


def _place(question: showtell.Question) -> str:
    when = f", {question.time:.1f} s in," if question.frame else ""
    return f"{question.source}{when} at {corners(question.box)}"


def _typed(prompt: str = "") -> str | None:
    """None at the end of the input."""
    stderr.print(inert(prompt), end="")
    line = ""
    try:
        line = sys.stdin.readline() if sys.stdin else ""
    finally:  # Ctrl-C too leaves the prompt's line open.
        if prompt and not (line and sys.stdin.isatty()):
            advise("")
    return line.strip() if line else None


def _reply(line: str) -> _Reply:
    """From words, or from JSON.

    >>> _reply("Y").word, _reply("is red mug").name, _reply('{"answer": false, "is": "cup"}')
    ('yes', 'red mug', _Reply(word='no', name='cup'))
    """
    if named := re.fullmatch(r'is\s+("?)(.+)\1', line, re.IGNORECASE):
        return _Reply("no", named[2])
    try:
        said = json.loads(line)
    except ValueError:
        said = line
    match said:
        case {"is": str(name)} if said.get("answer") in (None, False, "no"):
            return _Reply("no", name)
        case {"answer": answer} if said.get("is") is None:
            said = answer
    if said is None or isinstance(said, bool):
        return _Reply("skip" if said is None else "yes" if said else "no")
    for word in _WORDS:
        if isinstance(said, str) and said.lower() in (word, word[0]):
            return _Reply(word)
    raise showtell.InputError(f"Answer {_KEYS}.")


def _numbers(prompt: str, offered: set[int]) -> list[int] | None:
    """Asks until it is told some of those, or none. None is for quitting."""
    by_word = {str(number): number for number in offered}
    while (line := _typed(prompt)) is not None and line.lower() not in ("q", "quit"):
        words = set(line.lower().replace(",", " ").split())
        if words in ({"all"}, {"rest"}):
            return sorted(offered)
        if words <= by_word.keys():
            return sorted(by_word[word] for word in words)
        complain(f"Choose from {', '.join(map(str, sorted(offered)))}, or press Enter for none.")
    return None
