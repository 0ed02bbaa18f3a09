"""``--ray``: each worker does what one machine would, and its output is printed in turn."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, chdir, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO

import showtell
from showtell.cli import terminal
from showtell.cli.query import Part, Query
from showtell.cli.terminal import ProgressBar
from showtell.integrations import cluster
from showtell.sources.kinds import classify

if TYPE_CHECKING:
    from showtell.photos.indexing import Spread

_PICTURES_A_TASK = 16
"""Enough to be worth opening the memory for, and few enough to keep every worker busy."""


class Printed(NamedTuple):
    out: str
    err: str
    is_whole: bool


@dataclass(frozen=True)
class Errand:
    """All that a worker needs but the files. Each has the same copy of the memory."""

    query: Query
    memory: bytes
    engine: str
    model: Path | None
    folder: Path

    def __call__(self, part: Part) -> Printed:
        terminal.set_up()
        with TemporaryDirectory(prefix="showtell-") as scratch:
            copy = Path(scratch, "memory.db")
            copy.write_bytes(self.memory)
            with (
                # Where our folder is missing, a relative path must find nothing, not another file.
                chdir(self.folder if self.folder.is_dir() else scratch),
                showtell.Memory(copy, engine=self.engine, model=self.model) as memory,
                _captured() as (out, err),
            ):
                is_whole = self.query.report(memory, part) == 0
        return Printed(out.getvalue(), err.getvalue(), is_whole)


def report_on_cluster(
    query: Query,
    memory: showtell.Memory,
    parts: Sequence[Part],
    address: str,
    model: Path | None,
    threads: int,
) -> bool:
    """Returns whether every file could be read."""
    # Checks the names, and fills the memory's caches once instead of once a task.
    with ProgressBar() as bar:
        memory.watch([], threshold=query.threshold, only=query.only, progress=bar)
    errand = Errand(query, memory.serialize(), memory.engine, model, Path.cwd())
    memory.close()
    tasks = [task for part in parts for task in _split(part)]
    is_whole = True
    with _stdout_for_us_alone() as stdout, cluster.connected(address):
        for task, printed in zip(tasks, cluster.in_order(errand, tasks, threads), strict=True):
            printed = printed or _given_up(query, task)
            sys.stderr.write(printed.err)
            print(printed.out, end="", file=stdout, flush=True)
            is_whole &= printed.is_whole
    return is_whole


@contextmanager
def spreading(address: str, threads: int) -> Iterator[Spread]:
    """For `Memory.index`. The cluster is joined only once there is a file to read."""
    with ExitStack() as stack:

        @cache
        def join() -> None:
            # Ray prints its news to stdout, which is ours again once it has shut down.
            stack.callback(os.dup2, os.dup(1), 1)
            stack.callback(sys.stdout.flush)
            os.dup2(2, 1)
            stack.enter_context(cluster.connected(address))

        def spread(call: Callable[[str], Any], paths: Iterable[str]) -> Generator[Any, None, None]:
            for first in (rest := iter(paths)):
                join()
                yield from cluster.in_order(call, chain([first], rest), threads)

        yield spread


def _split(part: Part) -> list[Part]:
    starts = range(0, len(part.paths), _PICTURES_A_TASK)
    return [classify(part.paths[at : at + _PICTURES_A_TASK]) for at in starts] or [part]


def _given_up(query: Query, task: Part) -> Printed:
    narrator = query.narrator(task)
    with _captured() as (out, err):
        for path in task.paths or [task.label]:
            error = f"Could not search {path}: every worker that tried it died."
            terminal.complain(error)
            narrator.tell(showtell.Result(path, 0, 0.0, [], error=error))
    return Printed(out.getvalue(), err.getvalue(), False)


@contextmanager
def _captured() -> Iterator[tuple[io.StringIO, io.StringIO]]:
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        yield out, err


@contextmanager
def _stdout_for_us_alone() -> Iterator[TextIO]:
    """Ray prints news, such as a worker's death, to stdout. Send all that to stderr for good."""
    with os.fdopen(
        os.dup(1), "w", encoding=sys.stdout.encoding, errors=sys.stdout.errors
    ) as stdout:
        os.dup2(2, 1)
        yield stdout
