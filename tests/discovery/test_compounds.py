"""A proposer that cuts two touching things as one must not spoil either."""

import numpy as np
import pytest

from showtell import Box, Frame
from showtell.core.job import SILENT
from showtell.demo import backdrops
from showtell.demo.scenes import Scene
from showtell.demo.solids import Pose
from showtell.demo.things import CAN, DUCK
from showtell.discovery.pipeline import Known, discover_in
from showtell.engines import registry
from showtell.engines.fitter import Fitter
from showtell.engines.proposer import Proposal
from showtell.sources.sampler import HeldMoment, SampledClip
from showtell.store.database import Database
from showtell.store.images import PackedFrame
from showtell.store.snapshot import take_snapshot

pytestmark = pytest.mark.slow


class Scripted:
    stride = 10

    def __init__(self, proposals):
        self._proposals = proposals

    def propose(self, clip, job):
        return self._proposals

    def compare(self, clip, tubelets, job):
        return np.eye(len(tubelets))


def standing(can_at):
    scene = Scene(backdrops.shelves(200, 288)[20:164].copy())
    for thing, x in (DUCK, 60), (CAN, can_at):
        scene.place(thing, x, 110, 54, Pose(-20, tip=10), standing=True)
    return scene


def test_two_things_that_touch_for_a_while_do_not_become_a_third(tmp_path):
    apart, touching = standing(150), standing(104)
    (_, duck), (_, can) = touching.boxes
    both = Box(duck[0], min(duck[1], can[1]), can[2], max(duck[3], can[3]))
    looks = np.eye(3)
    proposals = [Proposal(place, both, descriptor=looks[2]) for place in (3, 4, 5)] + [
        Proposal(place, Box(*box), descriptor=look)
        for place in (0, 1, 2)
        for (_, box), look in zip(apart.boxes, looks, strict=False)
    ]
    frames = [Frame.of(s.pixels, "", n, n / 3) for n, s in enumerate([apart] * 3 + [touching] * 3)]
    clip = SampledClip([HeldMoment(PackedFrame.of(frame)) for frame in frames], 10)
    engine = registry.load_engine("patches").engine

    database = Database(tmp_path / "memory.db")
    known = Known(Fitter(database, "patches", engine, take_snapshot(database), SILENT))

    findings = discover_in(clip, Scripted(proposals), known, 2, SILENT)

    assert findings.new == ["thing-1", "thing-2"]
    assert [shot.frame.index for shot in findings.shots] == [0, 1, 2]
    boxes = {one.name: one.box for one in findings.find(5)}
    assert boxes["thing-1"].iou(Box(*duck)) > 0.5
    assert boxes["thing-2"].iou(Box(*can)) > 0.5
