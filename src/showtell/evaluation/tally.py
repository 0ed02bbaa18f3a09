"""Running totals, whose size does not grow with the number of pictures."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Container, Sequence

from natsort import natsorted, ns

from showtell.core.detection import Detection
from showtell.core.evidence import View
from showtell.evaluation.figures import Counts, CurvePoint
from showtell.evaluation.mistakes import Cause, Mistake, Verdict, diagnose, ranked, wanted

_CURVE_THRESHOLDS = [step / 200 for step in range(201)]
"""Scores are counted between these, not kept."""


class Tally:
    """Is told each picture in turn. `Evaluation` says what the figures mean."""

    def __init__(self, threshold: float, untaught: Container[str] = ()) -> None:
        self.threshold = threshold
        self._untaught = untaught
        self.pictures = 0
        self.names = Counts()
        self.confusion: Counter[tuple[str | None, str | None]] = Counter()
        self.causes = dict.fromkeys(Cause, 0)
        self._true_boxes = 0
        self._best_finds = Counts()
        self._by_score: defaultdict[float, Counts] = defaultdict(Counts)

    def add(
        self, views: Sequence[View], detections: Sequence[Detection], verdicts: Sequence[Verdict]
    ) -> list[Mistake]:
        """Count one picture, weak guesses included, and return its mistakes."""
        truths = wanted(views)
        self.pictures += 1
        self._true_boxes += len(truths)
        self._add_names(views, detections)
        for verdict in verdicts:
            found = verdict.found
            step = _CURVE_THRESHOLDS[bisect_right(_CURVE_THRESHOLDS, found.score) - 1]
            self._by_score[step] += Counts(hits=1) if verdict.is_hit else Counts(false=1)
            if verdict.is_hit and found.score >= self.threshold:
                self.confusion[found.name, found.name] += 1
        mistakes = diagnose(truths, verdicts, self.threshold, self._untaught)
        for mistake in mistakes:
            self.causes[mistake.cause] += 1
            self.confusion.update(_cells(mistake))
        return mistakes

    @property
    def top1(self) -> float | None:
        return self._best_finds.recall

    def objects(self) -> dict[str, Counts]:
        counts: defaultdict[str, Counts] = defaultdict(Counts)
        for (true, said), number in self.confusion.items():
            if true is not None:
                counts[true] += Counts(hits=number) if said == true else Counts(misses=number)
            if said is not None and said != true:
                counts[said] += Counts(false=number)
        return {name: counts[name] for name in natsorted(counts, alg=ns.IGNORECASE)}

    def curve(self) -> list[CurvePoint]:
        points, counts = [], Counts(misses=self._true_boxes)
        for threshold, step in sorted(self._by_score.items(), reverse=True):
            counts += Counts(step.hits, step.false, -step.hits)
            if counts.precision is not None and counts.recall is not None and counts.f1 is not None:
                points.append(CurvePoint(threshold, counts.precision, counts.recall, counts.f1))
        return points

    def _add_names(self, views: Sequence[View], detections: Sequence[Detection]) -> None:
        best_first = [found.name for found in ranked(detections) if found.score >= self.threshold]
        said = set(best_first)
        present = {view.name for view in wanted(views)}
        allowed = {view.name for view in views}
        self.names += Counts(len(said & present), len(said - allowed), len(present - said))
        if present:
            is_right = bool(said) and best_first[0] in allowed
            self._best_finds += Counts(hits=1) if is_right else Counts(misses=1)


def _cells(mistake: Mistake) -> list[tuple[str | None, str | None]]:
    true = mistake.truth.name if mistake.truth else None
    said = mistake.found.name if mistake.found else None
    match mistake.cause:
        case Cause.LOW_SCORE:
            return [(true, None)]
        case Cause.LOOSE_BOX:
            return [(true, None), (None, said)]
        case _:
            return [(true, said)]
