"""The ``review`` command."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import showtell
from showtell.cli import options
from showtell.cli.contradictions import offer_to_forget, records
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

if TYPE_CHECKING:
    from showtell.teaching.questions import Verdict

_ON_A_SHEET = 20
_KEYS = "y(es), n(o), is NAME, s(kip), u(ndo) or q(uit)"

Word = Literal["answer", "undo", "quit"]
_REPLIES: dict[str, tuple[Word, Verdict]] = {
    "yes": ("answer", True),
    "no": ("answer", False),
    "skip": ("answer", None),
    "undo": ("undo", None),
    "quit": ("quit", None),
}


def review(
    given: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SOURCE",
            help="Pictures, videos, ROS bags, folders of them, a camera number or a stream. "
            "Default: the photo index.",
        ),
    ] = None,
    indexed: Annotated[
        bool,
        typer.Option("--indexed", help="Let the photo index pick the pictures in these folders."),
    ] = False,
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
    sources = [options.source(text, topic) for text in given or ()]
    with showtell.Memory(memory_path, engine=engine, model=model) as memory:
        with ProgressBar() as bar:
            questions = memory.questions(
                *sources,
                limit=limit,
                only=only,
                recursive=recursive,
                pictures=pictures,
                seconds=seconds,
                indexed=indexed or not sources,
                progress=bar,
            )
        with questions:
            for file in questions.unreadable:
                complain(file.error)
                if as_json:
                    say_json({"source": file.source, "error": file.error})
            _Interview(memory, questions, as_json, memory_path is not None).hold(sheet)
    if questions.unreadable:
        raise typer.Exit(1)


class _Interview:
    def __init__(
        self, memory: showtell.Memory, review: showtell.Review, as_json: bool, own_memory: bool
    ) -> None:
        self._memory, self._review = memory, review
        self._as_json, self._own_memory = as_json, own_memory

    def hold(self, by_sheets: bool) -> None:
        review, searched = self._review, counted(self._review.pictures, "picture")
        if not review.waiting:
            advise(f"Nothing is in doubt in {searched}.")
            return
        advise(f"Searched {searched}: about {counted(review.waiting, 'question')}.")
        try:
            self._converse(_ON_A_SHEET if by_sheets else 1, self._sheet if by_sheets else self._one)
        finally:
            back = " `showtell correct --undo` takes back the latest." if review.answered else ""
            advise(f"Kept {counted(review.answered, 'answer')}.{back}")
        with ProgressBar() as bar:
            changes = review.changes(progress=bar)
        for one in changes:
            if self._as_json:
                own = (saved for saved in review.saved if (saved.is_not or saved.is_) == one.name)
                clashes = records(_contradicted(own).values())
                say_json(vars(one) | ({"contradicts": clashes} if clashes else {}))
            elif one.after == one.before:
                say(f"{one.name}: still found in {counted(one.after, 'picture')}")
            else:
                say(f"{one.name}: now found in {counted(one.after, 'picture')}, was {one.before:,}")
        if changes and changes[0].pictures < review.pictures:
            advise(f"That counts {changes[0].pictures:,} of the {searched}.")

    def _converse(self, count: int, put: Callable[..., bool]) -> None:
        """`put` asks some questions, and says whether to go on."""
        while True:
            with ProgressBar() as bar:
                self._review.rethink(progress=bar)
            asked = self._review.ask(count)
            try:
                if not asked or not put(*asked):
                    return
            except (showtell.InputError, showtell.UnknownObjectError) as error:
                complain(str(error))
                if self._as_json:
                    say_json({"error": str(error)})

    def _one(self, question: showtell.Question) -> bool:
        word, verdict = _ask(question, self._review.draw(question), self._as_json)
        if word == "undo":
            self._review.undo()
        elif word == "answer":
            self._heed({question: verdict == question.name or verdict})
        return word != "quit"

    def _sheet(self, *asked: showtell.Question) -> bool:
        names = [one.name for one in asked]  # In the order of the sheet's rows.
        left = dict(enumerate(sorted(asked, key=lambda one: names.index(one.name)), start=1))
        for number, question in left.items():
            say(f'{number:>2}. "{question.name}"? {_place(question)}')
        say(f"See {self._review.draw(*left.values())}")
        for verdict, prompt in (
            (True, "Which are right? Numbers, or all: "),
            (False, "Which are wrong? Numbers, or rest; others are skipped: "),
        ):
            chosen = _numbers(prompt, set(left)) if left else []
            if chosen is None:
                return False
            self._heed({left.pop(number): verdict for number in chosen})
        self._heed(dict.fromkeys(left.values()))
        return True

    def _heed(self, answers: dict[showtell.Question, Verdict]) -> None:
        told = _contradicted(self._review.saved)
        for saved in self._review.answer(answers).values():
            if saved.new:
                advise(f'"{saved.is_}" is a new object.')
        if not self._as_json:
            now = _contradicted(self._review.saved)
            offer_to_forget(self._memory, [now[k] for k in now if k not in told], self._own_memory)


def _contradicted(
    answers: Iterable[showtell.Corrected],
) -> dict[tuple[str, int], showtell.Contradiction]:
    """Each object's lesson once, however many answers contradict it."""
    return {(one.name, one.lesson.id): one for saved in answers for one in saved.contradicts}


def _ask(question: showtell.Question, picture: Path, as_json: bool) -> tuple[Word, Verdict]:
    if as_json:
        say_json(
            {
                "question": question.number,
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
        return _reply("skip" if line is None else line)  # The rest are still printed.
    say(f'{question.number}. Is this "{question.name}"? {_place(question)}')
    say(f"   See {picture}")
    line = _typed(f"   {_KEYS}: ")
    return _reply("quit" if line is None else line)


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


def _reply(line: str) -> tuple[Word, Verdict]:
    """From words, or from JSON.

    >>> _reply("Y"), _reply("is red mug"), _reply('{"answer": false, "is": "cup"}')
    (('answer', True), ('answer', 'red mug'), ('answer', 'cup'))
    """
    if named := re.fullmatch(r'is\s+("?)(.+)\1', line, re.IGNORECASE):
        return "answer", named[2]
    try:
        said = json.loads(line)
    except (ValueError, RecursionError):
        said = line
    match said:
        case {"is": str(name)} if said.get("answer") in (None, False, "no"):
            return "answer", name
        case {"answer": answer} if said.get("is") is None:
            said = answer
    if said is None or isinstance(said, bool):
        return "answer", said
    for word, reply in _REPLIES.items():
        if isinstance(said, str) and said.lower() in (word, word[0]):
            return reply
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
