"""The second pass over a clip."""

from types import SimpleNamespace

import numpy as np

from showtell import Box, Detection, Frame
from showtell.discovery.feedback import SecondPass
from showtell.discovery.hypotheses import Hypothesis
from showtell.discovery.identities import Identity
from showtell.engines.proposer import Proposal
from showtell.sources.sampler import HeldMoment, SampledClip


def test_double_keeps_its_own_name_where_only_a_part_of_it_was_proposed():
    left, right, wing = Box(44, 44, 108, 97), Box(222, 44, 286, 97), Box(53, 73, 79, 86)
    doubles = [
        Hypothesis(Identity((number,), [Proposal(0, box)]), name, True, [])
        for number, (name, box) in enumerate([("left", wing), ("right", right)])
    ]
    detector = SimpleNamespace(find=lambda _: [Detection("right", 1, box) for box in (right, left)])
    clip = SampledClip([HeldMoment(Frame.of(np.zeros((130, 300, 3), np.uint8)))], 10)

    found = SecondPass(clip, detector, doubles, np.ones((2, 2))).at(0)

    assert {one.name: one.box for one in found} == {"left": left, "right": right}
