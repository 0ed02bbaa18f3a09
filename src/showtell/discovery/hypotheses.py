"""Which identities the memory knows already."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from showtell.core.arrays import Array
from showtell.core.detection import DEFAULT_THRESHOLD, Detection
from showtell.core.job import Job
from showtell.discovery.identities import Identity
from showtell.engines.fitter import Fitter
from showtell.engines.proposer import Proposal
from showtell.engines.protocol import Detector
from showtell.sources.sampler import SampledClip

LEAST_SHARE = 1 / 3  # of its views: a known thing may mostly show sides that were never taught


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """An identity with the views that stand for it.

    Attributes:
        name: a known object's, or one that stands in until it is saved.
        unfamiliar: the views that the memory did not take for that object.
    """

    identity: Identity
    name: str
    is_new: bool
    unfamiliar: list[Proposal]


def likeness_of(
    first: Sequence[Hypothesis], second: Sequence[Hypothesis], likeness: Array
) -> float:
    """That of their two most alike tubelets."""
    rows, columns = (
        [number for one in group for number in one.identity.tubelets] for group in (first, second)
    )
    return float(likeness[np.ix_(rows, columns)].max())


def recognise(
    identities: Sequence[Identity],
    views: Sequence[Sequence[Proposal]],
    clip: SampledClip,
    detector: Detector,
    fitter: Fitter,
    job: Job,
) -> dict[int, Hypothesis]:
    """The known ones, by their place among the identities.

    Of two that were seen apart, only the likelier can have a name. The other is asked about
    again without that name, since the memory may hold both of two look-alikes.
    """
    known: dict[int, Hypothesis] = {}
    waiting = list(range(len(identities)))
    while True:
        stage = job.steps("Comparing with known objects", waiting)
        guessed = {
            number: [detector.name_box(clip.frame(seen.place), seen.box) for seen in views[number]]
            for number in stage
        }
        claims, settled = _claims(guessed), len(known)
        for number, name in claims:
            holders = (one.identity for one in known.values() if one.name == name)
            own = identities[number].proposals
            if number not in known and not any(_seen_apart(own, o.proposals) for o in holders):
                pairs = zip(views[number], guessed[number], strict=True)
                unfamiliar = [seen for seen, guess in pairs if guess.score < DEFAULT_THRESHOLD]
                known[number] = Hypothesis(identities[number], name, False, unfamiliar)
        waiting = sorted({number for number, _ in claims} - known.keys())
        taken = {one.name for one in known.values()}
        free = [name for name in fitter.snapshot.names if name not in taken]
        if not waiting or not free or len(known) == settled:
            return known
        detector = fitter.detector(free)


def _claims(guessed: dict[int, list[Detection]]) -> list[tuple[int, str]]:
    """Identities with the names that their views pass for, the most unanimous first.

    Near misses count too, beside a sure view: a thing that turns away fades from recognition.
    """
    shares: dict[tuple[int, str], float] = defaultdict(float)
    for number, guesses in guessed.items():
        sure = {one.name for one in guesses if one.score >= DEFAULT_THRESHOLD}
        votes = [one for one in guesses if one.name in sure]
        weights = (1 if one.score >= DEFAULT_THRESHOLD else one.score for one in votes)
        if sum(weights) >= LEAST_SHARE * len(guesses):
            for one in votes:
                shares[number, one.name] += one.score / len(guesses)
    return sorted(shares, key=lambda claim: -shares[claim])


def _seen_apart(one: Sequence[Proposal], other: Sequence[Proposal]) -> bool:
    """Two regions that overlap, and both pass for a known thing, are rather two pieces of it."""
    boxes = {seen.place: seen.box for seen in one}
    return any(seen.place in boxes and not seen.box.iou(boxes[seen.place]) for seen in other)
