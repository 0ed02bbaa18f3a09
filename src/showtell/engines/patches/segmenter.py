"""The default engine's part in a lesson: patch features find the thing, and SAM outlines it."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np

from showtell.core.arrays import Array, Mask
from showtell.core.box import Box
from showtell.core.errors import LessonError
from showtell.core.evidence import Role, Shot, View
from showtell.core.footage import Footage
from showtell.core.frame import Frame
from showtell.core.job import Job
from showtell.core.threads import worker_pool
from showtell.engines import footage_checks
from showtell.engines.patches import cosegmentation
from showtell.engines.patches.hands import people_in
from showtell.engines.patches.outlines import Outliner, Outliners
from showtell.engines.patches.patch_groups import Group, Grouping, Sight
from showtell.engines.segmenter import Hint
from showtell.sources.sampler import spread
from showtell.vision import interest
from showtell.vision.motion import Motion, motion_at, textured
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
SLIVER = 0.2  # of the usual view's area: a smaller one is a glimpse, or something else
MOST_VIEWS = 12  # of a clip: the adapter bridges the turn from one to the next
MOST_COMPARED = 5  # photos; what they share is then followed through the rest


class PatchSegmenter:
    """Encodes each frame when it is first needed, so that picking again is quick."""

    def __init__(self, outliners: Outliners, footage: Footage, job: Job) -> None:
        footage_checks.refuse_blank(footage)
        self._outliners, self._footage, self._job = outliners, footage, job
        frames = [moment.frame for moment in footage.moments]
        self._frames = [
            outliners.of_moment(frame) if frames[1:] else outliners.of(frame.pixels)
            for frame in frames
        ]

    def outline(self, hint: Hint) -> View:
        frame, outliner = self._footage.moments[hint.moment].frame, self._frames[hint.moment]
        on, off = (
            [frame.to_pixels(Box(*point, *point)).centre for point in points]
            for points in (hint.points, hint.not_points)
        )
        box = hint.box and frame.to_pixels(hint.box)
        if hint.box and box and not on + off:
            return View(hint.box, outliner.in_box(box))
        if box or len(on + off) > 1:  # Whoever clicks again has seen the outline, and means it.
            mask = outliner.clicked(box, on, off)
        elif outliner.is_thing(outline := outliner.at_point(on[0])[0]):
            mask = outliner.sharpened(outline)
        else:
            raise footage_checks.nothing_there(hint.points[0])
        if not mask.any():
            raise LessonError("Those points leave nothing of the thing. Take fewer parts away.")
        return _view(frame, mask)

    def pick(self, hint: Hint | None) -> tuple[str, tuple[Shot, ...]]:
        if hint:
            views = self._hinted(hint)
        elif self._footage.is_clip:
            views = self._views(self._most_prominent.blobs, people_too=False)
        else:
            views = self._shared()
        if not views:
            refusal = (
                footage_checks.only_a_person
                if self._has_person
                else footage_checks.nothing_stands_out
            )
            raise refusal(self._footage)
        moments = self._footage.moments
        shots = (Shot(moments[i].frame, (views[i],), moments[i].following) for i in sorted(views))
        return self._kind, tuple(shots)

    @cached_property
    def _motions(self) -> list[Motion]:
        def read(index: int) -> Motion:
            _ = self._frames[index].patches
            return motion_at(self._footage.moments[index])

        indices = range(len(self._frames))
        return [motion for _, motion in self._job.mapped("Looking for the thing", read, indices)]

    @cached_property
    def _speeds(self) -> list[Array]:
        def of_patches(motion: Motion, frame: Outliner) -> Array:
            own = motion.own * textured(frame.pixels, *motion.own.shape[::-1])
            return resize(own, *frame.patches.shape[1::-1])

        return list(map(of_patches, self._motions, self._frames))

    @property
    def _kind(self) -> str:
        if not self._footage.is_clip:
            return "photos"
        return footage_checks.clip_kind(self._speeds, [motion.camera for motion in self._motions])

    @cached_property
    def _people(self) -> list[Mask]:
        return people_in([frame.patches for frame in self._frames])

    @property
    def _has_person(self) -> bool:
        return bool(np.mean([(one.people > 0.5).mean() for one in self._frames]) > PERSON_IN_VIEW)

    def _sights(self, drawn: list[Array], people_too: bool) -> list[Sight]:
        return [
            Sight(frame.patches, ~person | people_too, own)
            for frame, person, own in zip(self._frames, self._people, drawn, strict=True)
        ]

    @cached_property
    def _most_prominent(self) -> Group:
        """What is waved, or what the camera goes round."""
        waved = self._kind == "wave"
        if waved and not interest.anything_moves(self._speeds):
            raise footage_checks.nothing_moved(self._footage)
        drawn = [
            interest.moving(speed, ~person) if waved else interest.standing_out(frame.patches)
            for speed, frame, person in zip(self._speeds, self._frames, self._people, strict=True)
        ]
        sights = self._sights(drawn, people_too=False)
        if not any(sight.allowed.any() for sight in sights):
            raise footage_checks.only_a_person(self._footage)
        recall = WAVE_RECALL if waved else 0.5
        with worker_pool() as idle:  # Grouping keeps to one core. A failed load is tried again.
            idle.submit(self._outliners.load_sam)
            group = Grouping(sights).best(lambda group: group.prominence(recall) * group.wholeness)
        least = LEAST_WHOLENESS_IN_HAND if waved and self._has_person else LEAST_WHOLENESS
        scenery = group.precision < MOSTLY_STILL and group.recall < LEAST_LIFT * group.share
        if (
            group.wholeness < least
            or group.prominence(recall) < LEAST_PROMINENCE
            or (waved and scenery)
        ):
            return replace(group, blobs=[np.zeros_like(blob) for blob in group.blobs])
        return group

    def _shared(self) -> dict[int, View]:
        _ = self._motions
        compared = spread(len(self._frames), MOST_COMPARED)

        def subjects(index: int) -> list[cosegmentation.Subject]:
            others = [self._frames[other].patches for other in compared if other != index]
            return cosegmentation.subjects(self._frames[index], others)

        offers = [own for _, own in self._job.mapped("Cutting it out", subjects, compared)]
        views = {
            index: _view(self._footage.moments[index].frame, subject.mask(self._frames[index]))
            for index, subject in zip(compared, cosegmentation.shared(offers), strict=True)
            if subject
        }
        rest = [index for index in range(len(self._frames)) if index not in compared]
        return self._followed(views, rest) if views else {}

    def _hinted(self, hint: Hint) -> dict[int, View]:
        """The very outline that the hint shows, and that thing in the other frames."""
        rest = [index for index in range(len(self._frames)) if index != hint.moment]
        return self._followed({hint.moment: self.outline(hint)}, rest)

    def _followed(self, known: dict[int, View], rest: list[int]) -> dict[int, View]:
        """Those views, and the same thing's in the rest of the frames."""
        things = {index: self._patches_of(index, view) for index, view in known.items() if rest}
        if all(dilated(thing).all() for thing in things.values()):
            return known
        _ = self._motions
        # A doll, or a jacket on a hook, reads as a person, and may be what the user means.
        marked = np.concatenate([self._frames[i].people[thing] for i, thing in things.items()])
        people_too = bool((marked > 0.5).mean() > MEANT_AS_PERSON)
        drawn = interest.resembling([frame.patches for frame in self._frames], things)
        group = Grouping(self._sights(drawn, people_too)).best(
            lambda group: group.prominence(0.5) ** 2 * group.wholeness
        )
        followed = [
            blob & bool(index in rest and blob.any() and like[blob].mean() > STILL_THE_THING)
            for index, (blob, like) in enumerate(zip(group.blobs, drawn, strict=True))
        ]
        return self._views(followed, people_too) | known

    def _patches_of(self, index: int, view: View) -> Mask:
        rows, columns = self._frames[index].patches.shape[:2]
        width, height = self._footage.moments[index].frame.size
        share = coverage(view.box.scaled(columns / width, rows / height), rows, columns)
        if view.mask is not None:
            share = resize(view.mask.astype(np.float32), columns, rows)
        return np.asarray(share >= min(0.5, share.max()))

    def _views(self, blobs: list[Mask], people_too: bool) -> dict[int, View]:
        """By moment, those in which the thing could be cut out."""
        seen = [index for index, blob in enumerate(blobs) if blob.any()]
        if self._footage.is_clip:
            seen = [seen[place] for place in spread(len(seen), MOST_VIEWS)]
        people = [person & (not people_too) for person in self._people]
        masks = dict(
            self._job.mapped(
                "Cutting it out", lambda i: self._frames[i].round_blob(blobs[i], people[i]), seen
            )
        )
        usual = np.median([mask.mean() for mask in masks.values()] or [0])
        return {
            index: _view(self._footage.moments[index].frame, mask)
            for index, mask in masks.items()
            if mask.mean() > SLIVER * usual
        }


def outlined(outliners: Outliners, shot: Shot) -> Shot:
    """With a mask for each view of a thing that has only a box."""
    outliner = outliners.new(shot.frame.pixels)
    views = (
        replace(view, mask=outliner.in_box(shot.frame.to_pixels(view.box)))
        if view.mask is None and view.role is not Role.IGNORE
        else view
        for view in shot.views
    )
    return replace(shot, views=tuple(views))


def _view(frame: Frame, mask: Mask) -> View:
    return View(frame.to_full_size(box_round(mask)), mask)
