"""One round of discovery: from a clip to the things in it, and where each is in every frame."""

from __future__ import annotations

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from showtell.core.detection import Detection
from showtell.core.evidence import Shot
from showtell.core.job import Job
from showtell.core.names import thing_names
from showtell.discovery import feedback
from showtell.discovery.compounds import is_compound, is_whole_view
from showtell.discovery.feedback import SecondPass
from showtell.discovery.hypotheses import Hypothesis, recognise
from showtell.discovery.identities import Identity, choose_views, merge, shots_of
from showtell.discovery.tubelets import link
from showtell.engines.fitter import Fitter
from showtell.engines.proposer import Proposal, RegionProposer, Tubelet
from showtell.engines.protocol import Detector
from showtell.sources.sampler import SampledClip, spread

log = logging.getLogger(__name__)

LEAST_SUPPORT = 2.5  # three fairly clear proposals
SUPPORT_PER_FRAME = 0.45  # asked instead, of a sampled clip too short for that
MOST_UNNAMED = 10  # from one sampled clip: each slows the search, and somebody has to name them
MOST_COMPARED = 40  # identities
MOST_TUBELETS = 1000  # comparing them takes the square of their number
CONFIRMING = 3  # frames of each new thing that are searched, however few others are


@dataclass(frozen=True, eq=False)
class Known:
    """What the memory holds when a round begins.

    Attributes:
        named: the names that a person gave.
        growing: unnamed objects that have room for more views.
    """

    fitter: Fitter
    named: Collection[str] = ()
    growing: Collection[str] = ()
    detector: Detector | None = None

    @property
    def names(self) -> Sequence[str]:
        return self.fitter.snapshot.names


@dataclass(frozen=True, eq=False)
class Findings:
    """What a round found.

    Attributes:
        searched: the places in the sampled clip that were searched again.
        find: the new and known things at a place; at once if it is among those.
        new: the names that stand in for new things, the best supported first.
        shots: views of those, and new sides of the objects that are `Known.growing`.
    """

    searched: list[int]
    find: Callable[[int], list[Detection]]
    new: list[str]
    shots: list[Shot]


def discover_in(
    clip: SampledClip,
    proposer: RegionProposer,
    known: Known,
    most_searched: int,
    job: Job,
) -> Findings:
    """Propose, link, merge, recognise, learn, and search again. Nothing is saved."""
    tubelets = _tubelets(clip, proposer.propose(clip, job))
    likeness = proposer.compare(clip, tubelets, job) if tubelets else np.empty((0, 0))
    least = min(LEAST_SUPPORT, SUPPORT_PER_FRAME * len(clip))
    identities = [one for one in merge(tubelets, likeness) if one.support >= least]
    hypotheses = _hypotheses(clip, identities[:MOST_COMPARED], known, job)

    detector = known.detector
    if views := {one.name: one.unfamiliar for one in hypotheses if one.is_new}:
        fitter = known.fitter.extended(shots_of(clip, views, identities))
        hypotheses = _without_compounds(clip, hypotheses, known, fitter, job)
        if names := [one.name for one in hypotheses if one.is_new]:
            detector = fitter.detector([*known.names, *names])
    search = SecondPass(clip, detector, hypotheses, likeness)
    places = _places_to_search(clip, hypotheses, most_searched)
    finds = dict(job.mapped("Searching again", search.at, places))
    verdicts = feedback.verdicts(hypotheses, finds, likeness, clip)

    new = [name for name, verdict in verdicts.items() if verdict == name]
    kept: dict[str, list[Proposal]] = {}
    for one in hypotheses:
        name = verdicts.get(one.name, one.name)
        if name and (name in new or name in known.growing):
            kept.setdefault(name, []).extend(_worth_keeping(one, clip, known.detector))
    shots = list(shots_of(clip, kept, identities))
    return Findings(places, lambda place: feedback.renamed(search.at(place), verdicts), new, shots)


def _tubelets(clip: SampledClip, proposals: list[Proposal]) -> list[Tubelet]:
    linked = link(proposals, clip.times) if clip.is_clip else [[seen] for seen in proposals]
    ranked = sorted(range(len(linked)), key=lambda n: -sum(seen.strength for seen in linked[n]))
    return [linked[number] for number in sorted(ranked[:MOST_TUBELETS])]


def _hypotheses(
    clip: SampledClip, identities: list[Identity], known: Known, job: Job
) -> list[Hypothesis]:
    """The identities that a person has named, and the best supported of the others."""
    views = choose_views(identities)
    recognised = (
        recognise(identities, views, clip, known.detector, known.fitter, job)
        if known.detector
        else {}
    )
    stand_ins = thing_names(known.names)
    hypotheses, unnamed = [], 0
    for number, identity in enumerate(identities):
        one = recognised.get(number) or Hypothesis(identity, next(stand_ins), True, views[number])
        unnamed += one.name not in known.named
        if not one.is_new or unnamed <= MOST_UNNAMED:
            hypotheses.append(one)
    if left_out := len(identities) - len(hypotheses):
        log.info(
            "Left out %d less prominent. Name the things you want, then discover again for more.",
            left_out,
        )
    return hypotheses


def _without_compounds(
    clip: SampledClip, hypotheses: list[Hypothesis], known: Known, fitter: Fitter, job: Job
) -> list[Hypothesis]:
    kept = [one for one in hypotheses if not one.is_new]
    for one in job.steps("Telling them apart", [one for one in hypotheses if one.is_new]):
        if not is_compound(one, kept, clip, known.detector, fitter, known.names):
            kept.append(one)
    return kept


def _worth_keeping(
    hypothesis: Hypothesis, clip: SampledClip, known: Detector | None
) -> list[Proposal]:
    if hypothesis.is_new or known is None:
        return hypothesis.unfamiliar
    return [
        seen for seen in hypothesis.unfamiliar if is_whole_view(seen, hypothesis.name, clip, known)
    ]


def _places_to_search(clip: SampledClip, hypotheses: list[Hypothesis], most: int) -> list[int]:
    places = {clip.searchable[number] for number in spread(len(clip.searchable), most)}
    for one in hypotheses:
        own = [seen.place for seen in one.identity.proposals if seen.place in clip.searchable]
        if one.is_new and len(places.intersection(own)) < CONFIRMING:
            places.update(own[number] for number in spread(len(own), CONFIRMING))
    return sorted(places)
