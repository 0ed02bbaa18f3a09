"""What a person changed in an export, as against what their labelling tool did."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from statistics import median
from typing import NamedTuple

from showtell.core.box import Box
from showtell.core.evidence import Role, View
from showtell.datasets.label_files import comparable
from showtell.datasets.labels import LabelledPicture
from showtell.store.exports import Export, ExportedPicture
from showtell.store.overruling import SAME_REGION
from showtell.vision.matching import match

UNMOVED = 0.85
"""The IoU that is left when a tool boxes the outline anew, or a hand nudges an edge."""
_ROUNDING = 2.0
"""Pixels by which an edge moves if its box's corner and size are both cut to whole ones."""
_COARSEST = 0.01
"""The share of the picture by which one does if fractions are cut to two decimals."""
_REDRAWN = 0.3
"""The share by which a box nests with an old one of its name, if it is about the same thing."""
_INSIDE = 0.8
_MOST_ALL_WRONG = 5
"""Labels. If more vanish along with their class, the class was not wanted."""
_FORGOTTEN = "\0"
"""Before a class's number, it stands for an object that is gone. No name begins so."""


class Pair(NamedTuple):
    """A picture as it came back, of that width and height, and as it was exported."""

    mended: LabelledPicture
    size: tuple[int, int]
    exported: ExportedPicture

    def placed(self, box: Box, size: tuple[int, int]) -> Box:
        """One of its boxes, in the same picture at that size."""
        return box.scaled(size[0] / self.size[0], size[1] / self.size[1])


class Change(NamedTuple):
    """A label as it was and as it is, under the memory's names, in the mended picture's pixels."""

    old: View | None
    new: View | None

    @property
    def kind(self) -> str:
        if self.old and self.new:
            return "moved" if self.old.name == self.new.name else "renamed"
        return "added" if self.new else "deleted"


@dataclass
class _Sides:
    pair: Pair
    old: list[View]
    new: list[View]
    untouched: list[View] = field(default_factory=list)


class Diff:
    """A data set beside one export that it may have come from.

    Args:
        classes: the names that the data set lists, with or without boxes.
        known: the memory's names.

    Attributes:
        changes: for each picture that has any.
        untouched: for each picture, the labels that were left as they were exported.
        doubts: what was taken for the tool's doing, and might have been meant.
        fit: greater the more of the export's own boxes are there to the pixel.
    """

    def __init__(
        self,
        export: Export,
        pairs: Sequence[Pair],
        classes: Collection[str],
        known: Collection[str],
    ) -> None:
        self.export, self.pairs = export, pairs
        self.doubts: list[str] = []
        self._sides = [_Sides(one, self._old(one), list(one.mended.views)) for one in pairs]
        self._translate({*classes, *(v.name for one in self._sides for v in one.new)}, known)
        errors = [
            (_error(old.box, new.box), max(one.pair.size))
            for one in self._sides
            for old, new in match(one.old, one.new, _overlap(SAME_REGION, True))
        ]
        self.fit = sum(math.exp(-error) for error, _ in errors)
        # Most labels are untouched, so their usual error shows how coarsely the tool rounds.
        self._rounding = min(3 * median([error / side for error, side in errors] or [0]), _COARSEST)
        self._keeps_crowds = any(v.role is Role.IGNORE for one in self._sides for v in one.new)
        self.changes = [(one.pair, own) for one in self._sides if (own := self._changes(one))]
        self.untouched = [(one.pair, one.untouched) for one in self._sides]

    def is_same(self, one: Box, other: Box, size: tuple[int, int]) -> bool:
        slack = max(_ROUNDING, self._rounding * max(size))
        return one.iou(other) >= UNMOVED or _error(one, other) <= slack

    def _old(self, pair: Pair) -> list[View]:
        names = self.export.classes
        return [
            View(
                label.box.scaled(*pair.size),
                role=Role.IGNORE if label.is_ignored else Role.IS,
                name=names[n][1] if (n := label.number) in names else f"{_FORGOTTEN}{n}",
            )
            for label in pair.exported.labels
        ]

    def _translate(self, listed: set[str], known: Collection[str]) -> None:
        """Give the data set's labels the memory's names, and set aside the classes it dropped."""
        names = {name: name for name in known} | dict(self.export.classes.values())
        spellings = defaultdict(set)
        for written, name in names.items():
            spellings[_letters(written)].add(name)
        for name in listed - names.keys():
            if _letters(name) and len(alike := spellings[_letters(name)]) == 1:
                [names[name]] = alike

        counts = Counter(v.name for one in self._sides for v in one.old if v.role is Role.IS)
        vanished = counts.keys() - {names.get(name) for name in listed}
        for name, stands_for in self._standing_for(listed - names.keys()).items():
            if stands_for in vanished:
                names[name] = stands_for
                if not stands_for.startswith(_FORGOTTEN):
                    self.doubts.append(
                        f'The class "{name}" is taken for "{stands_for}" under another name. '
                        "To call the object so, rename it."
                    )
        dropped = vanished - {names.get(name) for name in listed}
        taken_over = Counter(old.name for old, _ in self._in_same_place())
        dropped = {name for name in dropped if counts[name] - taken_over[name] > _MOST_ALL_WRONG}
        self.doubts += [
            f'The class "{name}" is gone with all its labels, which is not taken for a no to each.'
            for name in sorted(dropped)
            if not name.startswith(_FORGOTTEN)
        ]
        for one in self._sides:
            one.old = [view for view in one.old if view.name not in dropped]
            one.new = [replace(view, name=names.get(view.name, view.name)) for view in one.new]

    def _standing_for(self, strangers: set[str]) -> dict[str, str]:
        """For each, the exported class whose boxes it has most of."""
        votes = Counter((new.name, old.name) for old, new in self._in_same_place())
        best: dict[str, str] = {}
        for (name, old), _ in votes.most_common():
            if name in strangers and name not in best and old not in best.values():
                best[name] = old
        return best

    def _in_same_place(self) -> Iterator[tuple[View, View]]:
        for one in self._sides:
            yield from match(one.old, one.new, _overlap(SAME_REGION))

    def _changes(self, sides: _Sides) -> list[Change]:
        size = sides.pair.size
        old = [view for view in sides.old if view.role is Role.IS]
        new = [view for view in sides.new if view.role is Role.IS]
        labels = list(new)

        def unmoved(one: View, other: View) -> float:
            is_same = one.name == other.name and self.is_same(one.box, other.box, size)
            return is_same * (1 + one.box.iou(other.box))

        def redrawn(one: View, other: View) -> float:
            nesting = one.box.nesting(other.box)
            return nesting * (one.name == other.name and nesting > _REDRAWN)

        kept = _paired(old, new, unmoved)
        sides.untouched = [view for _, view in kept if _unless_forgotten(view)]
        # A tool may write a label twice, make it a crowd, or make a label of an ignored region.
        copied = [view for view, _ in kept]
        copied += [v for v in sides.old if v.role is Role.IGNORE and not self._keeps_crowds]
        new = [view for view in new if not any(unmoved(view, other) for other in copied)]
        _paired(old, [view for view in sides.new if view.role is Role.IGNORE], unmoved)
        fits = _overlap(SAME_REGION, True), _overlap(SAME_REGION), redrawn
        changes = [Change(*pair) for fit in fits for pair in _paired(old, new, fit)]
        changes += [Change(None, view) for view in new]
        drawn = [one.new for one in changes if one.new]
        changes += [Change(view, None) for view in old if not _is_covered(view, labels, drawn)]
        changes = [Change(*map(_unless_forgotten, one)) for one in changes]
        return [one for one in changes if any(one)]


def _paired(
    old: list[View], new: list[View], fit: Callable[[View, View], float]
) -> list[tuple[View, View]]:
    """Takes the pairs out of both lists."""
    pairs = match(old, new, fit)
    for one, other in pairs:
        old.remove(one)
        new.remove(other)
    return pairs


def _is_covered(deleted: View, labels: Iterable[View], drawn: Iterable[View]) -> bool:
    """A second box on a thing, or a piece of one that was boxed anew, is still that thing."""
    box, name = deleted.box, deleted.name
    return any(one.name == name and box.iou(one.box) > SAME_REGION for one in labels) or any(
        one.name == name and box.share_inside(one.box) > _INSIDE for one in drawn
    )


def _unless_forgotten(view: View | None) -> View | None:
    return None if view and view.name.startswith(_FORGOTTEN) else view


def _overlap(least: float, same_name: bool = False) -> Callable[[View, View], float]:
    def fit(one: View, other: View) -> float:
        iou = one.box.iou(other.box)
        return iou * (iou > least and (one.name == other.name or not same_name))

    return fit


def _error(one: Box, other: Box) -> float:
    return max(abs(edge - twin) for edge, twin in zip(one, other, strict=True))


def _letters(name: str) -> str:
    """Tools change case, and put dashes for spaces and punctuation."""
    return re.sub(r"[\W_]", "", comparable(name))


def likeliest(comparisons: Iterable[Diff]) -> Diff:
    """Of several exports of the same pictures. The first wins a tie."""

    def merit(one: Diff) -> tuple[int, float, int]:
        return len(one.pairs), round(one.fit, 2), -sum(len(own) for _, own in one.changes)

    return max(comparisons, key=merit)
