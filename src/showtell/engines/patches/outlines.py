"""From a hint to a mask. SAM offers outlines, and patch features choose the whole thing."""

from __future__ import annotations

import functools
import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes

from showtell.core.arrays import Array, Arrays, Mask, Pixels
from showtell.core.box import Box
from showtell.core.frame import Frame
from showtell.core.idle import IdleTimer
from showtell.engines.patches.priors import load_priors
from showtell.engines.segmenter import Point
from showtell.models import session
from showtell.models.backbone import Backbone
from showtell.models.sam import CROP_SIDE, PICTURE_SIDE, Sam
from showtell.vision.clustering import agglomerate, farthest_first, unit
from showtell.vision.matching import suppress
from showtell.vision.regions import (
    blobs,
    box_round,
    coverage,
    dilated,
    grid_neighbours,
    heaviest_blob,
    rim,
)
from showtell.vision.resize import Window, resize, resize_mask
from showtell.vision.segmentation import likeness

ONE, WHOLE, PART = 0, 1, 3  # of SAM's four masks
CONTEXT = 1.8  # of a crop round a box
FEWEST_CELLS = 20  # of SAM's logits across a thing; with fewer it gets a crop of its own
GROWTHS = 1.6, 2.5  # a click is often on a part: boxes this much larger ask for the rest
SPILL = 0.8  # patches by which a blob reaches past its thing
NEW_EXTENT = 0.7  # IoU with the last box, under which a group of patches is worth a prompt
LARGEST_SHARE = 0.75  # of the picture: a larger group is the scene
SAME_OUTLINE = 0.8  # IoU
RING, RING_QUANTILE = 2, 0.8  # patches round an outline, of which a fifth may be like it
REACH = 2.2  # times a body's box: a missing part lies within that
AKIN, AS_THINGLIKE = 0.1, 0.6  # a part's lead in cosine over the far patches; share of the body's
COMPLETION_COST = 0.2  # wholeness that a thin part may take from an outline
FILLS_BOX = 0.5  # IoU of a user's box and its outline's, under which the outline is of a part
STEADY = 0.5  # stability under which an outline follows its box, and no edge in the picture
FITS_PATCHES = 0.7  # of a further piece, that lies on the patches which called for it
SMALLEST_PART, LARGEST_HOLE = 0.1, 0.04  # of the thing: specks are noise, a handle's hole is not
LEAST_THING, FEWEST_THING_CELLS = -0.25, 8  # under either, a click is refused
MOST_REMEMBERED, MOST_OFFERS = 4, 32  # pictures, and prompts of each: about 20 MB a picture


@dataclass(frozen=True, eq=False)
class Offer:
    """One of SAM's answers.

    Attributes:
        logits: over the window, positive on the thing.
        mask: the same cells, without specks.
    """

    window: Window
    logits: Array
    mask: Mask

    @property
    def box(self) -> Box:
        return self.window.to_picture(box_round(self.mask), *self.mask.shape)

    @property
    def stability(self) -> float:
        """How little it changes with the threshold (Kirillov et al., 2023)."""
        return float((self.logits > 1).sum() / max((self.logits > -1).sum(), 1))

    @property
    def openness(self) -> float:
        """The share of its box's outline along which it runs out of the window."""
        box = box_round(self.mask)
        return float(self.mask[rim(*self.mask.shape)].sum() / max(2 * (box.width + box.height), 1))

    def cells(self, points: Sequence[Point]) -> Array:
        """(n, 2): the row and column under each point of the picture."""
        places = [self.window.to_cells(Box(*p, *p), *self.mask.shape).centre for p in points]
        return np.clip(places, 0, len(self.mask) - 1).astype(int).reshape(-1, 2)[:, ::-1]

    def holds(self, point: Point) -> bool:
        return bool(self.mask[*self.cells([point])[0]])

    def in_picture(self, width: int, height: int) -> Mask:
        sign = np.where(self.mask, 1, -1)
        return self.window.paste((sign * np.abs(self.logits)).astype(np.float32), width, height) > 0


class _Zoom(NamedTuple):
    """A window, and the side of the square at which SAM sees it."""

    window: Window
    side: int


class Outliner:
    """Outlines things in one picture, which it encodes once. Places are in its pixels."""

    def __init__(
        self,
        backbone: Callable[[], Backbone],
        sam: Callable[[], Sam],
        pixels: Pixels,
    ) -> None:
        self._backbone, self._sam, self.pixels = backbone, sam, pixels
        self.size = pixels.shape[1], pixels.shape[0]
        self._picture = _Zoom(Window(0, 0, *self.size), PICTURE_SIDE)
        self._encoded: dict[_Zoom, Arrays] = {}
        self._offers: dict[object, list[Offer]] = {}
        self._clicks: dict[Point, list[Offer]] = {}
        self._patches: Array | None = None

    @property
    def patches(self) -> Array:
        if self._patches is None:  # In Python 3.11, cached_property admits one thread at a time.
            self._patches = self._backbone().frame_features(self.pixels).patches
        return self._patches

    @property
    def people(self) -> Array:
        return load_priors().person(self.patches)

    def in_box(self, box: Box) -> Mask | None:
        """The thing that fills the box; None if no outline does."""
        mask = self._boxed(self._zoom_for(box), box).in_picture(*self.size)
        mask &= coverage(box, *mask.shape) > 0.5
        return mask if box_round(mask).iou(box) > FILLS_BOX else None

    def clicked(self, box: Box | None, on: Sequence[Point], off: Sequence[Point]) -> Mask:
        """The box's or the first point's thing, with what the other points add and take away."""
        kept = [] if box else [on[0]]
        outline = self._boxed(self._picture, box) if box else self.at_point(on[0])[0]
        mask = outline.mask
        for point in on[len(kept) :]:
            if not outline.holds(point):
                part = self._offer(self._picture, [point], off)[ONE]
                if not (dilated(part.mask, 2) & mask).any():  # It is a piece of its own.
                    part = self.at_point(point)[0]
                extent = outline.window.to_picture(box_round(mask | part.mask), *mask.shape)
                joint = self._offer(self._picture, [*kept, point], off, extent)[ONE]
                mask = mask | (joint if joint.holds(point) else part).mask
                outline = Offer(outline.window, np.maximum(outline.logits, joint.logits), mask)
            kept.append(point)
        for point in off:
            if outline.holds(point):
                rest = self._offer(self._picture, kept, [point], outline.box)[ONE]
                part = self._offer(self._picture, [point], kept)[ONE]
                mask = mask & (rest.mask if not rest.holds(point) else True) & ~dilated(part.mask)
                outline = replace(outline, mask=(mask := _main_parts(mask, outline.cells(kept))))
        return outline.in_picture(*self.size)

    def at_point(self, point: Point) -> list[Offer]:
        """What it may lie on, in the whole picture's window: the likeliest whole thing first."""
        if point not in self._clicks:
            offer = functools.partial(self._offer, self._picture, [point], [])
            first = offer()
            wider = [first[WHOLE].box.grown(growth) for growth in GROWTHS]
            wider += self._groups_round(point, first[WHOLE].box)
            boxes = [first[ONE].box, first[WHOLE].box, *(offer(box)[WHOLE].box for box in wider)]
            # Its own box makes a ragged outline whole.
            offers = [offer(box)[ONE] for box in boxes if box.area] or [first[ONE]]
            ranked = sorted(offers, key=lambda one: -self.wholeness(one) - _agreement(one, offers))
            self._clicks[point] = suppress([*self._completed(ranked[0], point), *ranked], _same)
        return self._clicks[point]

    def sharpened(self, outline: Offer) -> Mask:
        """As a mask of the picture. A small thing is outlined again in a crop."""
        if outline.box.area and (zoom := self._zoom_for(outline.box)) != self._picture:
            outline = self._boxed(zoom, outline.box)
        return outline.in_picture(*self.size)

    def round_blob(self, blob: Mask, person: Mask) -> Mask:
        """The thing that some patches lie on, in however many pieces the `person` leaves it."""
        pieces = sorted(blobs(blob), key=np.count_nonzero, reverse=True)
        least = SMALLEST_PART * pieces[0].sum()
        blob = np.any([piece for piece in pieces if piece.sum() >= least], axis=0)
        zoom = self._zoom_for(box_round(resize_mask(blob, *self.size)))
        mask, _ = self._round_part(zoom, pieces[0], blob, person)
        # SAM stops at a hand, and often at a change of colour, so the rest is asked about alone.
        outlined = resize(mask.astype(np.float32), *blob.shape[::-1]) > 0.3
        for rest in blobs(blob & ~dilated(outlined)):
            if rest.sum() >= least:
                piece, is_bounded = self._round_part(zoom, rest, blob, person)
                mask = mask | piece if is_bounded else mask
        return mask

    def _round_part(self, zoom: _Zoom, part: Mask, blob: Mask, person: Mask) -> tuple[Mask, bool]:
        """The outline of some of a blob's patches, which spill past it and miss its thin parts.

        Also whether SAM keeps within the blob without a box: one it would fill on a bare wall too.
        """
        box = box_round(resize_mask(part, *self.size))
        spill = SPILL * self.size[0] / part.shape[1]
        tight = Box(box.x0 + spill, box.y0 + spill, box.x1 - spill, box.y1 - spill)
        on, off = (
            self._spread(part, 3),
            self._spread(person & dilated(part, RING) & ~dilated(part), 2),
        )
        prompts = (on, box), (on, None), (on[:1], tight if tight.area else box)
        boxed, unboxed, tighter = (
            [self._offer(zoom, points, off, within)[which] for which in (ONE, WHOLE, PART)]
            for points, within in prompts
        )
        offers = [*boxed, *unboxed, *tighter]
        inside, own, core, held = (
            zoom.window.cut(resize(one.astype(np.float32), *self.size), *offers[0].mask.shape)
            for one in (blob, part, np.minimum(_depth(part), 3) ** 2, person)
        )

        def merit(one: Offer) -> float:
            astray = ((1 - inside) / 3 + held)[one.mask].sum() / own.sum()
            covered = core[one.mask].sum() / core.sum()
            return float(covered - astray + one.stability / 2 + _agreement(one, offers))

        free = max(unboxed, key=merit).mask
        is_bounded = inside[free].sum() > max(FITS_PATCHES * free.sum(), SMALLEST_PART * own.sum())
        return max(offers, key=merit).in_picture(*self.size), bool(is_bounded)

    def share_of(self, outline: Offer) -> Array:
        """How much of each patch an outline in the whole picture's window covers."""
        return resize(outline.mask.astype(np.float32), *self.patches.shape[1::-1])

    def wholeness(self, outline: Offer) -> float:
        """About 0 for a whole thing; less for a part, a surface or a person."""
        share = self.share_of(outline)
        on = share >= min(0.5, share.max())
        near = on | (share > 0.1)
        ring = dilated(near, RING) & ~near
        if not ring.any():
            return -np.inf
        own = self.patches[on]
        # Past a part's edge, the rest of the thing looks much like it.
        leak = np.quantile((self.patches[ring] @ own.T).max(axis=1), RING_QUANTILE)
        plainness = (own.mean(axis=0) ** 2).sum()
        person = self.person_share(outline)
        return float(outline.stability - leak - plainness / 2 - person - outline.openness)

    def is_thing(self, outline: Offer) -> bool:
        """Rather than a wall, floor or table, which is bare or runs out of the picture."""
        if outline.mask.sum() < FEWEST_THING_CELLS:
            return False
        thing = np.average(load_priors().thing(self.patches), weights=self.share_of(outline))
        # A doll reads as a person, and may be what is meant.
        wholeness = self.wholeness(outline) + self.person_share(outline)
        return bool(wholeness + 1.5 * thing - outline.openness > LEAST_THING)

    def person_share(self, outline: Offer) -> float:
        return float(np.average(self.people, weights=self.share_of(outline) + 1e-9))

    def _boxed(self, zoom: _Zoom, box: Box) -> Offer:
        offered = self._offer(zoom, [], [], box)
        best = max(offered[: WHOLE + 1], key=lambda one: one.box.iou(box) + one.stability / 4)
        if best.stability >= STEADY:
            return best
        # A loose box is filled with the ground round the thing, which SAM then calls a part.
        large = [one for one in offered if one.box.iou(box) > FILLS_BOX]
        return max(large, key=lambda one: one.box.iou(box) + one.stability, default=best)

    def _completed(self, body: Offer, point: Point) -> list[Offer]:
        """The same with the handle, peak or head that SAM took for another thing, if it has one."""
        share, patches = self.share_of(body), self.patches
        inside = share >= min(0.5, share.max())
        reach = self._picture.window.to_cells(body.box.grown(REACH), *share.shape)
        far = coverage(reach, *share.shape) == 0
        if not (body.mask.any() and far.any()):
            return []
        thing = load_priors().thing(patches)
        akin = likeness(patches, patches[inside]) - likeness(patches, patches[far])
        likely = (akin > AKIN) & (thing > AS_THINGLIKE * thing[inside].mean()) & (self.people < 0.5)
        rest = heaviest_blob(likely | inside, share) & ~dilated(share > 0.3)
        if not rest.any():
            return []
        extent = self._picture.window.to_picture(box_round(rest | inside), *share.shape)
        whole = self._offer(self._picture, [point, *self._spread(rest, 2)], [], extent)[ONE]
        added = np.maximum(self.share_of(whole) - share, 0)
        is_better = (
            added.sum() > 1
            and np.average(likely, weights=added) > 0.5
            and whole.mask[body.mask].mean() > SAME_OUTLINE
            and self.wholeness(whole) > self.wholeness(body) - COMPLETION_COST
        )
        return [whole] if is_better else []

    def _groups_round(self, point: Point, smallest: Box) -> list[Box]:
        """The boxes of ever larger groups of alike patches."""
        rows, columns = self.patches.shape[:2]
        x, y = (np.divide(point, self.size) * (columns, rows)).astype(int)
        boxes = [smallest]
        for group in self._tree:
            if group[y, x] and group.mean() < LARGEST_SHARE:
                box = self._picture.window.to_picture(box_round(group), rows, columns)
                if box.area > boxes[-1].area and box.iou(boxes[-1]) < NEW_EXTENT:
                    boxes.append(box)
        return boxes[1:4]

    @functools.cached_property
    def _tree(self) -> list[Mask]:
        grid = self.patches.shape[:2]
        flat = self.patches.reshape(grid[0] * grid[1], -1)
        return [one.reshape(grid) for one in agglomerate(flat, grid_neighbours(*grid).tolist())]

    def _spread(self, blob: Mask, count: int) -> list[Point]:
        """Points deep inside a blob of patches, on its most unlike parts."""
        depth = _depth(blob)
        deep = blob & (depth >= min(2, depth.max()))
        if not deep.any():
            return []
        order = np.argsort(-depth[deep], kind="stable")
        chosen = order[farthest_first(unit(self.patches[deep][order]), count)]
        places = (np.argwhere(deep)[chosen, ::-1] + 0.5) / blob.shape[::-1] * self.size
        return [(x, y) for x, y in places.tolist()]

    def _zoom_for(self, box: Box) -> _Zoom:
        """One that is encoded already and shows the box well, else a crop round it."""
        box = box.clipped(*self.size)
        for window, side in list(self._encoded):
            cells = window.to_cells(box, side // 4, side // 4)
            is_inside = box.share_inside(Box(window.x0, window.y0, window.x1, window.y1)) == 1
            if is_inside and max(cells.width, cells.height) >= FEWEST_CELLS:
                return _Zoom(window, side)
        return _Zoom(Window.round(box, CONTEXT).within(*self.size), CROP_SIDE)

    def _offer(
        self, zoom: _Zoom, on: Sequence[Point], off: Sequence[Point], box: Box | None = None
    ) -> list[Offer]:
        """Remembered, so that a further click does not pay for those before it again."""
        key = zoom, tuple(on), tuple(off), box
        if key not in self._offers:
            self._offers[key] = self._decoded(zoom, on, off, box)
            if len(self._offers) > MOST_OFFERS:
                self._offers.pop(next(iter(self._offers)), None)
        return self._offers[key]

    def _decoded(
        self, zoom: _Zoom, on: Sequence[Point], off: Sequence[Point], box: Box | None
    ) -> list[Offer]:
        window = zoom.window
        if zoom not in self._encoded:
            part = self.pixels[window.y0 : window.y1, window.x0 : window.x1]
            self._encoded[zoom] = self._sam().encode(part, zoom.side)

        def shares(points: Sequence[Point]) -> list[Point]:
            return [window.to_cells(Box(*point, *point), 1, 1).centre for point in points]

        within = box and window.to_cells(box, 1, 1).clipped(1, 1)
        logits, _ = self._sam().masks(self._encoded[zoom], shares(on), shares(off), within)
        offers = (Offer(window, one, one > 0) for one in logits)
        return [replace(one, mask=_main_parts(one.mask, one.cells(on))) for one in offers]


class Outliners:
    """Remembers the last few pictures, so that a further click on one answers at once."""

    def __init__(self, backbone: Callable[[], Backbone], sam: Callable[[], Sam]) -> None:
        self._sam = sam
        self.new = functools.partial(Outliner, backbone, sam)
        self._recent: OrderedDict[tuple[bytes, object], Outliner] = OrderedDict()
        self._lock = threading.Lock()
        self._idle = IdleTimer(session.IDLE_SECONDS, self._forget)
        self._begun: WeakKeyDictionary[Frame, Outliner] = WeakKeyDictionary()

    def of_moment(self, frame: Frame) -> Outliner:
        """The one that `look_ahead` began, if it did."""
        return self._begun.get(frame) or self.new(frame.pixels)

    def look_ahead(self, frame: Frame) -> None:
        """Begin on a frame of a clip that is still being recorded."""
        self._begun[frame] = outliner = self.of_moment(frame)
        _ = outliner.patches
        self.load_sam()

    def load_sam(self) -> None:
        """For the crops that a lesson's views are cut out of."""
        self._sam().load(CROP_SIDE)

    def of(self, pixels: Pixels) -> Outliner:
        key = hashlib.sha256(np.ascontiguousarray(pixels).data).digest(), pixels.shape
        self._idle.touch()
        with self._lock:
            self._recent[key] = found = self._recent.pop(key, None) or self.new(pixels.copy())
            if len(self._recent) > MOST_REMEMBERED:
                self._recent.popitem(last=False)
        return found

    def _forget(self) -> None:
        with self._lock:
            self._recent.clear()


def _depth(blob: Mask) -> Array:
    return cv2.distanceTransform(np.pad(blob, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]


def _agreement(outline: Offer, offers: Sequence[Offer]) -> float:
    """Different prompts agree on a real thing's outline, and seldom on an arbitrary one."""
    return float(np.log(sum(_same(outline, other) for other in offers))) / 4


def _same(one: Offer, other: Offer) -> bool:
    return bool((one.mask & other.mask).sum() >= SAME_OUTLINE * (one.mask | other.mask).sum())


def _main_parts(mask: Mask, cells: Array) -> Mask:
    """The pieces that hold those cells, or else the largest, with sizeable ones close to them."""
    pieces = blobs(mask)
    if not pieces:
        return mask
    meant = [piece for piece in pieces if piece[*cells.T].any()]
    main = np.any(meant or [max(pieces, key=np.count_nonzero)], axis=0)
    near = dilated(main, max(1, round(np.sqrt(main.sum()) / 6)))  # Fingers cut a thing in pieces.
    for piece in pieces:
        if piece.sum() >= SMALLEST_PART * main.sum() and (piece & near).any():
            main = main | piece
    holes = blobs(binary_fill_holes(main) & ~main)
    return np.asarray(np.any([main, *(h for h in holes if h.sum() < LARGEST_HOLE * main.sum())], 0))
