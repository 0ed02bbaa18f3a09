"""Reading a YAML file of settings, so that each fault names its line and key, and no password.

Values stay text until a flag or a number is asked for. YAML itself would make ``no`` false and
``010`` eight, keep the last of two equal keys, and quote the line in its errors.
"""

from __future__ import annotations

import difflib
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import typer
import yaml

import showtell
from showtell.cli import options, terminal

_STANDARD, _EMPTY, _MERGE = "tag:yaml.org,2002:", "", "<<"
_FLAGS = dict.fromkeys(["true", "yes", "on"], True) | dict.fromkeys(["false", "no", "off"], False)
_MOST_BYTES = 1_000_000
"""Anything longer is some other file, given by mistake."""


class SettingsError(showtell.InputError):
    """It says where in the file already."""


@dataclass(frozen=True)
class Entry:
    """A value, and the line and the keys that lead to it."""

    file: Path
    line: int
    keys: tuple[str, ...]
    node: yaml.Node

    @property
    def has_keys(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    def fault(self, problem: str) -> SettingsError:
        # What stands in a key's place by mistake may be a login.
        keys = ".".join("***" if re.search("[:@=]", key) else key for key in self.keys)
        return SettingsError(f"{self.file}, line {self.line}{keys and ', '}{keys}: {problem}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Gives its line and key to the errors of others."""
        try:
            yield
        except SettingsError:
            raise
        except typer.BadParameter as error:
            raise self.fault(terminal.without_secrets(error.message)) from None
        except showtell.InputError as error:
            raise self.fault(str(error)) from None

    def entries(self, example: str) -> list[tuple[str, Entry]]:
        """Each key with its value. What ``<<`` merges in is added, unless it is there."""
        if not self.has_keys:
            raise self.fault(f"it must hold keys with their values, such as {example}")
        own: dict[str, Entry] = {}
        for key, value in self.node.value:
            entry = replace(self, line=key.start_mark.line + 1, node=key)
            name = entry._written() if key.value else _EMPTY
            entry = replace(entry, keys=(*self.keys, name), node=value)
            if (first := own.setdefault(name, entry)) is not entry:
                raise entry.fault(f"line {first.line} has that key already.")
        if merged := own.pop(_MERGE, None):
            for one in replace(merged, keys=self.keys)._listed():
                if one.node.end_mark.index >= self.node.end_mark.index > one.node.start_mark.index:
                    raise merged.fault("it cannot be merged into itself.")
                own = dict(one.entries(example)) | own
        return list(own.items())

    def fields(self, known: Sequence[str], advice: Mapping[str, str]) -> dict[str, Entry]:
        """The entries, if all are among those keys, in which a dash may stand for a ``_``."""
        fields: dict[str, Entry] = {}
        for written, entry in self.entries(f"{known[0]}: ..."):
            if (key := written.replace("-", "_")) not in known:
                close = difflib.get_close_matches(key.lower(), known, 1)
                guess = close and f'Did you mean "{close[0]}"?'
                listing = f"Those here are: {', '.join(known)}."
                raise entry.fault(f"there is no such key. {advice.get(key) or guess or listing}")
            if (first := fields.setdefault(key, entry)) is not entry:
                raise entry.fault(f"line {first.line} has that key already.")
        return fields

    def text(self) -> str:
        """As it is written, or for ``env:NAME`` that variable's value."""
        text = self._written()
        if not text.strip():
            raise self.fault("it has no value.")
        terminal.keep_secret([text])
        with self.blamed():
            return options.from_environment(text)

    def texts(self) -> list[str]:
        """One, or a list of them."""
        if not (listed := self._listed()):
            raise self.fault("the list is empty. Fill it, or leave the key out.")
        return [one.text() for one in listed]

    def flag(self) -> bool:
        if (flag := _FLAGS.get(self.text().lower())) is None:
            raise self.fault("it must be true or false.")
        return flag

    def number(self) -> float:
        try:
            number = float(self.text())
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise self.fault("it must be a number.")
        return number

    def _listed(self) -> list[Entry]:
        if not isinstance(self.node, yaml.SequenceNode):
            return [self]
        return [replace(self, line=one.start_mark.line + 1, node=one) for one in self.node.value]

    def _written(self) -> str:
        if not self.node.tag.startswith(_STANDARD):
            raise self.fault("tags such as !secret are not read. Write env:NAME.")
        if not isinstance(self.node, yaml.ScalarNode):
            raise self.fault("it must be one value, not a list or further keys.")
        # JSON writes an emoji as two halves, which PyYAML leaves apart.
        text: str = self.node.value
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def read_yaml(path: Path) -> Entry:
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise SettingsError(f"Could not read {path}: {error.strerror}.") from None
    if len(content) > _MOST_BYTES:
        raise SettingsError(f"{path} is too long for a file of settings.")
    if content.lstrip().startswith(b"{"):  # JSON may be indented with tabs.
        content = content.replace(b"\t", b" ")
    try:
        node = yaml.compose(content, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        raise SettingsError(f"{path}, {_explained(error)}") from None
    except yaml.reader.ReaderError as error:
        line = content[: error.position].count(b"\n") + 1
        raise SettingsError(f"{path}, line {line}: it is not text in UTF-8.") from None
    except RecursionError:
        raise SettingsError(f"{path} is nested too deeply for a file of settings.") from None
    if node is None:
        raise SettingsError(f"{path} is empty.")
    return Entry(path, node.start_mark.line + 1, (), node)


def _explained(error: yaml.MarkedYAMLError) -> str:
    marks = [mark.line + 1 for mark in (error.problem_mark, error.context_mark) if mark]
    begun = f" in what begins on line {marks[-1]}" if len(set(marks)) > 1 else ""
    if r"'\t'" in (problem := error.problem or ""):
        return f"line {marks[0]}: it holds a tab. Indent with spaces."
    problem = re.sub(r" '[^']{3,}'(?<!>')", "", problem)  # The user's own words
    return (
        f"line {marks[0]}: this is not YAML ({problem}{begun}). "
        "Check the indentation, and put quotes round a value with odd characters."
    )
