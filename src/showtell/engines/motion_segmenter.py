"""The lesson method of the weight-free engines: motion, enclosure and colour, with no network.

Zhang, Filliat and Wu (2012, section 1.4) take the frame difference as the thing's region. That
also holds the arm, the shadow and the place the thing has just left, so here it is only the start.
"""

from __future__ import annotations

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes

from showtell.core.arrays import Array, Mask, Pixels
from showtell.core.box import Box
from showtell.core.evidence import Shot, View
from showtell.core.footage import Footage
from showtell.core.job import Job
from showtell.engines import footage_checks
from showtell.engines import pixel_cues as cues
from showtell.engines.segmenter import Hint, Point
from showtell.vision import interest
from showtell.vision.colour import colour_signature
from showtell.vision.motion import frame_difference, motion_at
from showtell.vision.regions import box_round, coverage, heaviest_blob
from showtell.vision.resize import resize, resize_mask, shrink
from showtell.vision.segmentation import snap_to_edges

WIDTH, HEIGHT = 160, 120  # cues are read on this grid, whatever the picture's shape
CUT_SIDE, CUT_CELLS = 256, 48  # pixels, and the cells of doubt that span them, for outlines
STILL_CHANGE = 6  # levels by which noise changes a still scene, and gives it false flow
REACH = 7.0  # cells: a plain thing moves only at its edges, and its colour fills in this far
WAVE_CENTRING = 0.3  # a waved thing roams, so the middle counts for less than in an orbit
LEVEL = 0.25  # of the highest evidence in a frame: where the thing ends
MOTION_ALONE = 0.5  # evidence for what moves beside the thing, and is not skin
SIZE_CHANGE = 3.0  # a view this many times the usual area, or as small, shows something else
SAME_COLOURS = 0.75  # Bhattacharyya coefficient under which a view shows something else
POINT_TOLERANCE = 22.0  # in 8-bit Lab: colours this close to a point's belong with it


class MotionSegmenter:
    """Reads the cues of the footage once; `pick` then chooses the thing."""

    def __init__(self, footage: Footage, job: Job) -> None:
        footage_checks.refuse_blank(footage)
        self._footage, self._job = footage, job
        motions = [motion_at(m) for m in job.steps("Looking for the thing", footage.moments)]
        self._pictures = np.array([resize(m.frame.pixels, WIDTH, HEIGHT) for m in footage.moments])
        self._lab = cues.lab_of(self._pictures)
        self._speeds = np.array([resize(motion.own, WIDTH, HEIGHT) for motion in motions])
        cameras = [motion.camera for motion in motions]
        self._kind = (
            footage_checks.clip_kind(self._speeds, cameras) if footage.is_clip else "photos"
        )
        self._not_skin = np.array([cues.not_skin(picture) for picture in self._pictures])
        self._changes = np.array([frame_difference(m, WIDTH, HEIGHT) for m in footage.moments])
        self._waved = cues.moving(self._speeds) * cues.changing(self._changes) * self._not_skin
        self._walled_off = cues.walled_off(self._lab)

    def outline(self, hint: Hint) -> View:
        for shot in self.pick(hint)[1]:
            if shot.frame is self._footage.moments[hint.moment].frame:
                return shot.views[0]
        raise footage_checks.nothing_stands_out(self._footage)

    def pick(self, hint: Hint | None) -> tuple[str, tuple[Shot, ...]]:
        if hint and hint.box and not hint.points + hint.not_points:
            shots = self._in_box(hint.moment, hint.box)
        elif hint and len(hint.points + hint.not_points) > 1:
            shots = self._following(hint.moment, self._clicked(hint))
        elif hint:
            shots = self._at_point(hint.moment, hint.points[0])
        else:
            shots = self._unaided()
        if not shots:
            raise footage_checks.nothing_stands_out(self._footage)
        return self._kind, tuple(shots[moment] for moment in sorted(shots))

    def _anything_moves(self) -> bool:
        speeds = self._speeds * (self._changes > STILL_CHANGE)
        return interest.anything_moves([resize(s, WIDTH // 5, HEIGHT // 5) for s in speeds])

    def _attention(self) -> Array:
        central = cues.central(HEIGHT, WIDTH)
        if self._kind == "wave":
            drawn = self._waved * self._walled_off * central**WAVE_CENTRING
        else:
            drawn = self._walled_off**2 * central
        return cues.relative(drawn, 0.995, least=0.2)

    def _unaided(self) -> dict[int, Shot]:
        if self._kind == "wave" and not self._anything_moves():
            raise footage_checks.nothing_moved(self._footage)
        return self._shots(self._prominent_blobs(), like=None)

    def _prominent_blobs(self) -> list[Mask]:
        """What draws attention teaches its colours to all frames, which fill in the rest of it."""
        attention = self._attention()
        coloured = cues.relative(cues.by_colour(self._lab, self._lab, attention**2), 0.99)
        near = _near(attention)
        evidence = self._walled_off * np.sqrt(coloured) * (3 * near + attention)
        if self._kind == "wave":
            evidence = cues.relative(evidence * np.sqrt(self._not_skin), 0.999)
            # A part in the wall's own colour stands out only by moving with the rest.
            evidence = np.maximum(evidence, MOTION_ALONE * self._waved * np.cbrt(near))
        return [_main_blob(frame) for frame in evidence]

    def _at_point(self, index: int, point: Point) -> dict[int, Shot]:
        """The prominent thing if the point is on it, else the patch of the point's own colour."""
        x, y = self._cell(index, point)
        if self._kind != "wave" or self._anything_moves():
            blobs = self._prominent_blobs()
            if _filled_out(blobs[index])[y, x]:
                shots = self._shots(blobs, like=None)
                return shots if index in shots else self._shots(blobs, like=index)
        return self._following(index, self._coloured_like(index, point))

    def _clicked(self, hint: Hint) -> Mask:
        """The box and the patches of each point's colour, less those of each point taken away."""
        width, height = self._footage.moments[hint.moment].frame.size
        box = (hint.box or Box(0, 0, 0, 0)).scaled(WIDTH / width, HEIGHT / height)
        blob = coverage(box, HEIGHT, WIDTH) > 0.5
        for point in hint.points:
            blob |= self._coloured_like(hint.moment, point)
        for point in hint.not_points:
            blob &= ~self._coloured_like(hint.moment, point)
        if not blob.any():
            raise footage_checks.nothing_stands_out(self._footage)
        return blob

    def _cell(self, index: int, point: Point) -> tuple[int, int]:
        width, height = self._footage.moments[index].frame.size
        return int(point[0] * WIDTH / width), int(point[1] * HEIGHT / height)

    def _coloured_like(self, index: int, point: Point) -> Mask:
        x, y = self._cell(index, point)
        lab = self._lab[index] * np.array([1 / cues.CHROMA_GAIN, 1, 1], np.float32)
        alike = _closed(np.linalg.norm(lab - lab[y, x], axis=2) < POINT_TOLERANCE)
        spot = coverage(Box(x, y, x + 1, y + 1), HEIGHT, WIDTH)
        return np.asarray(binary_fill_holes(heaviest_blob(alike, spot)))

    def _in_box(self, index: int, box: Box) -> dict[int, Shot]:
        """The user's own box is always a view, with an outline if one fills it well."""
        moment = self._footage.moments[index]
        width, height = moment.frame.size
        inside = coverage(box.scaled(WIDTH / width, HEIGHT / height), HEIGHT, WIDTH)
        lab = self._lab[index, None]
        anchor = _main_blob(inside * cues.by_colour(lab, lab, inside[None])[0]) & (inside > 0)
        shots = self._following(index, anchor if anchor.any() else inside > 0)
        view = shots[index].views[0] if index in shots else View(box)
        mask = None
        if view.mask is not None and view.box.iou(box) > 0.5:
            mask = view.mask & (coverage(moment.frame.to_pixels(box), *view.mask.shape) > 0.5)
        return shots | {index: Shot(moment.frame, (View(box, mask),), moment.following)}

    def _following(self, index: int, anchor: Mask) -> dict[int, Shot]:
        """That blob of that moment, and what has its colours in the others."""
        coloured = cues.by_colour(self._lab, self._lab[index, None], anchor[None])
        evidence = coloured * (0.5 + self._walled_off)
        near = _near(self._attention())
        if near[index][anchor].mean() > 0.5:  # It is what was being shown anyway.
            evidence *= near
        blobs = [_main_blob(frame) for frame in evidence]
        blobs[index] = anchor
        return self._shots(blobs, like=index)

    def _shots(self, blobs: list[Mask], like: int | None) -> dict[int, Shot]:
        """By moment, those whose blob is like that moment's, or else like most of the others."""
        seen = [index for index, blob in enumerate(blobs) if blob.any()]
        if not seen:
            return {}
        colours = np.array([colour_signature(self._pictures[i][blobs[i]]) for i in seen])
        areas = np.array([blobs[i].sum() for i in seen])
        agree = colours @ colours.T > SAME_COLOURS
        if self._footage.is_clip:
            agree &= np.abs(np.log(areas / areas[:, None])) < np.log(SIZE_CHANGE)
        typical = agree.sum(axis=1).argmax() if like is None else seen.index(like)
        shots = {}
        for index in self._job.steps("Cutting it out", np.array(seen)[agree[typical]].tolist()):
            moment = self._footage.moments[index]
            mask = _outline(
                moment.frame.pixels, shrink(moment.frame, CUT_SIDE).pixels, blobs[index]
            )
            if mask.any():
                view = View(moment.frame.to_full_size(box_round(mask)), mask)
                shots[index] = Shot(moment.frame, (view,), moment.following)
        return shots


def _near(attention: Array) -> Array:
    return np.asarray(np.minimum(2 * cues.relative(cues.blurred(attention, REACH), 1.0), 1))


def _closed(mask: Mask) -> Mask:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
    return cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_CLOSE, disc) > 0


def _filled_out(blob: Mask) -> Mask:
    """What has the blob on both sides, across or down: a ring's middle, an open box's inside."""

    def between(axis: int) -> Array:
        passed = blob.cumsum(axis)
        return np.asarray((passed > 0) & (passed < blob.sum(axis, keepdims=True)))

    return np.asarray(blob | between(0) | between(1))


def _main_blob(evidence: Array) -> Mask:
    smooth = cv2.GaussianBlur(evidence.astype(np.float32), (0, 0), 1.5)
    blob = heaviest_blob(_closed(smooth > LEVEL * smooth.max()), smooth**2)
    return np.asarray(binary_fill_holes(blob))


def _outline(pixels: Pixels, small: Pixels, blob: Mask) -> Mask:
    """The blob snapped to the picture's edges, as large as the picture."""
    margin = resize(blob.astype(np.float32), CUT_CELLS, CUT_CELLS) - 0.3
    cut = snap_to_edges(small, margin)
    rough = resize_mask(blob, *cut.shape[::-1])
    return resize_mask(cut if 2 * cut.sum() > rough.sum() else rough, *pixels.shape[1::-1])
