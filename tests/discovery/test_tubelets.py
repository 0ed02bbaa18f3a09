"""Linking proposals, merging tubelets, and judging them by a second search."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.discovery.feedback import verdicts
from showtell.discovery.hypotheses import Hypothesis
from showtell.discovery.identities import Identity, merge
from showtell.discovery.tubelets import box_at, link
from showtell.engines.proposer import Proposal
from showtell.sources.sampler import HeldMoment, SampledClip
from showtell.store.images import PackedFrame

TIMES = [place / 3 for place in range(12)]
CLIP = SampledClip([HeldMoment(PackedFrame(b"", (640, 480), "", 0, time)) for time in TIMES], 10)
RED, BLUE = np.eye(2)


def square(x, side=40):
    return Box(x, 100, x + side, 100 + side)


def resting(places, box):
    return [Proposal(place, box) for place in places]


def test_things_that_cross_keep_their_own_tubelets():
    rightwards = [Proposal(place, square(20 * place), descriptor=RED) for place in range(8)]
    leftwards = [Proposal(place, square(140 - 20 * place), descriptor=BLUE) for place in range(8)]
    assert link(rightwards + leftwards, TIMES) == [rightwards, leftwards]


def test_tubelet_bridges_a_moment_unseen_but_not_seconds():
    assert [len(one) for one in link(resting([0, 1, 4, 11], square(0)), TIMES)] == [3, 1]


def test_slow_camera_still_gives_tubelets():
    assert len(link(resting(range(4), square(0)), [0, 5, 10, 15])) == 1


def test_thing_is_expected_between_its_sightings_and_nowhere_long_after():
    path = [Proposal(0, square(0)), Proposal(3, square(30))]
    assert box_at(path, 1, TIMES) == pytest.approx(square(10))
    assert box_at(path, 11, TIMES) is None


def test_thing_that_comes_back_is_one_identity():
    tubelets = [resting([0, 1], square(0)), resting([0, 9], square(99)), resting([9], square(300))]
    likeness = np.array([[1, 0.1, 0.9], [0.1, 1, 0.1], [0.9, 0.1, 1]])
    assert [one.tubelets for one in merge(tubelets, likeness)] == [(0, 2), (1,)]


@given(st.lists(st.sets(st.integers(0, 11), min_size=1, max_size=4), max_size=10))
def test_two_things_seen_in_one_frame_are_never_merged_however_alike(lives):
    tubelets = [resting(sorted(places), square(0)) for places in lives]
    identities = merge(tubelets, np.ones((len(lives), len(lives))))
    assert sorted(n for one in identities for n in one.tubelets) == list(range(len(lives)))
    for one in identities:
        assert len({seen.place for seen in one.proposals}) == len(one.proposals)


def judged(lives, found, likeness=0.3, known=()):
    """`lives` and `found` give, for each name, the places and the box."""
    hypotheses = [
        Hypothesis(Identity((number,), resting(*life)), name, name not in known, [])
        for number, (name, life) in enumerate(lives.items())
    ]
    finds = {
        place: [Detection(name, 0.9, box) for name, (at, box) in found.items() if place in at]
        for place in range(12)
    }
    return verdicts(hypotheses, finds, np.full((len(lives), len(lives)), likeness), CLIP)


TURNING = {"front": (range(6), square(0)), "back": (range(6, 12), square(0))}


def test_two_sides_of_a_turning_thing_become_one():
    assert judged(TURNING, TURNING) == {"front": "front", "back": "front"}


def test_new_side_of_a_known_thing_takes_its_name():
    assert judged(TURNING, TURNING, known=["back"]) == {"front": "back"}


def test_thing_swapped_for_another_stays_two():
    assert judged(TURNING, TURNING, likeness=0.01) == {"front": "front", "back": "back"}


def test_what_cannot_be_found_again_is_dropped():
    lives = {"mug": (range(12), square(0)), "glint": (range(12), square(200))}
    found = lives | {"glint": ([3], square(200))}
    assert judged(lives, found) == {"mug": "mug", "glint": None}


def test_part_is_dropped_but_a_small_thing_in_front_is_kept():
    lives = {"cap": square(0, 100), "brim": square(0, 50), "coin": square(70, 20)}
    lives = {name: (range(12), box) for name, box in lives.items()}
    assert judged(lives, lives) == {"cap": "cap", "brim": None, "coin": "coin"}
