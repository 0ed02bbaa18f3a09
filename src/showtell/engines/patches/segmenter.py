"""The lesson method of the `patches` engine: the thing is the best group of patch features."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from showtell.core.arrays import Array, Mask
from showtell.core.box import Box
from showtell.core.errors import LessonError
from showtell.core.evidence import Shot, View
from showtell.core.footage import Footage
from showtell.core.job import Job
from showtell.engines import footage_checks
from showtell.engines.patches.outlines import Outliner, outline_in_box
from showtell.engines.patches.patch_groups import Group, Grouping, Sight
from showtell.engines.patches.priors import load_priors
from showtell.engines.segmenter import Hint
from showtell.models.backbone import Backbone
from showtell.vision import interest
from showtell.vision.motion import motion_at
from showtell.vision.regions import box_round, coverage, dilated
from showtell.vision.resize import resize

WAVE_RECALL = 0.6  # plain parts show no motion, so a waved thing is let be partly still
LEAST_WHOLENESS = 0.2  # a stretch of wall or floor differs less from what is round it
LEAST_WHOLENESS_IN_HAND = 0.31  # the wall just round an empty hand reaches about 0.3
LEAST_PROMINENCE = 0.3  # a cuff or a ring explains less of the motion
# The scene behind a moving hand is mostly still, and moves little more than its share.
MOSTLY_STILL, LEAST_LIFT = 0.33, 2.6
PERSON_IN_VIEW = 0.02  # of the patches
MEANT_AS_PERSON = 0.7  # of the patches that the user marked
STILL_THE_THING = 0.3  # resemblance under which the thing has left the frame
SLIVER = 0.2  # of the usual view's area: a smaller one is a thumbnail, or something else


class PatchSegmenter:
    """Runs the backbone and optical flow over the footage once; `pick` then chooses the thing."""

    def __init__(self, backbone: Backbone, footage: Footage, job: Job) -> None:
        footage_checks.refuse_blank(footage)
        self._backbone, self._footage, self._job = backbone, footage, job
        self._patches: list[Array] = []
        self._speeds: list[Array] = []
        cameras = []
        for _, (patches, motion) in job.mapped(
            "Looking for the thing",
            lambda moment: (backbone.frame_features(moment.frame.pixels), motion_at(moment)),
            footage.moments,
        ):
            self._patches.append(patches)
            self._speeds.append(resize(motion.own, patches.shape[1], patches.shape[0]))
            cameras.append(motion.camera)
        self._people = [load_priors().person(patches) > 0.5 for patches in self._patches]
        self._kind = footage_checks.lesson_kind(footage, self._speeds, cameras)

    def pick(self, hint: Hint | None) -> tuple[str, tuple[Shot, ...]]:
        if hint is None:
            shots = self._shots(self._most_prominent().blobs, people_too=False)
        else:
            shots = self._hinted(hint)
        if not shots:
            raise footage_checks.nothing_stands_out(self._footage)
        return self._kind, tuple(shots.values())

    def _interest(self) -> list[Array]:
        if self._kind == "wave":
            pairs = zip(self._speeds, self._people, strict=True)
            return [interest.moving(speed, ~people) for speed, people in pairs]
        standing = [interest.standing_out(patches) for patches in self._patches]
        return interest.in_common(self._patches, standing) if self._kind == "photos" else standing

    def _sights(self, drawn: list[Array], people_too: bool) -> list[Sight]:
        allowed = [~people | people_too for people in self._people]
        return [Sight(*parts) for parts in zip(self._patches, allowed, drawn, strict=True)]

    def _most_prominent(self) -> Group:
        waved = self._kind == "wave"
        if waved and not interest.anything_moves(self._speeds):
            raise footage_checks.nothing_moved(self._footage)
        sights = self._sights(self._interest(), people_too=False)
        if not any(sight.allowed.any() for sight in sights):
            raise footage_checks.only_a_person(self._footage)
        recall = WAVE_RECALL if waved else 0.5
        group = Grouping(sights).best(lambda group: group.prominence(recall) * group.wholeness)
        person = np.mean([people.mean() for people in self._people]) > PERSON_IN_VIEW
        least = LEAST_WHOLENESS_IN_HAND if waved and person else LEAST_WHOLENESS
        scenery = group.precision < MOSTLY_STILL and group.recall < LEAST_LIFT * group.share
        if (
            group.wholeness < least
            or group.prominence(recall) < LEAST_PROMINENCE
            or (waved and scenery)
        ):
            raise (footage_checks.only_a_person if person else footage_checks.nothing_stands_out)(
                self._footage
            )
        return group

    def _hinted(self, hint: Hint) -> dict[int, Shot]:
        """Settle the thing in the hinted frame, then follow it through the others."""
        moment = self._footage.moments[hint.moment]
        people = self._people[hint.moment]
        rows, columns = people.shape
        x, y = hint.point or (0, 0)
        marked = hint.box or Box(x, y, x + 1, y + 1)
        cells = marked.scaled(columns / moment.frame.size[0], rows / moment.frame.size[1])
        inside = coverage(cells, rows, columns)
        # A doll, or a jacket on a hook, reads as a person, and may be what the user means.
        people_too = bool(np.average(people, weights=inside) > MEANT_AS_PERSON)
        own = {}
        if hint.box:
            pixels = moment.frame.pixels
            mask = outline_in_box(
                self._backbone, pixels, moment.frame.to_pixels(marked), people_too
            )
            own[hint.moment] = Shot(moment.frame, (View(hint.box, mask),), moment.following)
            share = inside if mask is None else resize(mask.astype(np.float32), columns, rows)
            thing = share >= min(0.5, share.max())
        else:
            spot = inside == inside.max()
            # Motion tells a whole thing from its parts better than one frame does.
            with suppress(LessonError):
                blobs = self._most_prominent().blobs
                if (blobs[hint.moment] & spot).any():
                    shots = self._shots(blobs, people_too=False)
                    # A blob can span two things, of which the outline keeps only one.
                    shot = shots.get(hint.moment)
                    if shot and marked.share_inside(shot.views[0].box):
                        return shots
            thing = self._thing_at(hint.moment, spot, people_too)
        if not thing.any() or not (~dilated(thing)).any():
            return own
        drawn = interest.resembling(self._patches, hint.moment, thing)
        group = Grouping(self._sights(drawn, people_too)).best(
            lambda group: group.prominence(0.5) ** 2 * group.wholeness
        )
        followed = [
            blob & bool(blob.any() and like[blob].mean() > STILL_THE_THING)
            for blob, like in zip(group.blobs, drawn, strict=True)
        ]
        followed[hint.moment] = thing
        return dict(sorted((self._shots(followed, people_too) | own).items()))

    def _thing_at(self, moment: int, spot: Mask, people_too: bool) -> Mask:
        """The patches of the whole thing that one patch belongs to."""
        patches, allowed = self._patches[moment], ~self._people[moment] | people_too
        drawn = interest.round_spot(patches, spot)
        group = Grouping([Sight(patches, allowed | spot, drawn, anchor=spot)]).best(
            lambda group: (group.blobs[0] & spot).any() * group.prominence(0.5) * group.wholeness
        )
        return group.blobs[0]

    def _shots(self, blobs: list[Mask], people_too: bool) -> dict[int, Shot]:
        """By moment, those in which the thing could be cut out."""
        seen = [index for index, blob in enumerate(blobs) if blob.any()]
        if not seen:
            return {}
        outliner = Outliner(self._backbone, self._patches, blobs, people_too)

        def outline(index: int) -> Mask:
            return outliner.outline(self._footage.moments[index].frame.pixels, blobs[index])

        masks = dict(self._job.mapped("Cutting it out", outline, seen))
        usual = np.median([mask.mean() for mask in masks.values()])
        shots = {}
        for index, mask in masks.items():
            if mask.mean() > SLIVER * usual:
                moment = self._footage.moments[index]
                view = View(moment.frame.to_full_size(box_round(mask)), mask)
                shots[index] = Shot(moment.frame, (view,), moment.following)
        return shots
