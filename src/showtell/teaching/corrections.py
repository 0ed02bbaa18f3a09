"""From a person's word on one region of a picture to a saved correction."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from showtell.core.box import Box
from showtell.core.detection import DEFAULT_THRESHOLD, Detection
from showtell.core.errors import AmbiguousError, InputError, LessonError
from showtell.core.evidence import Role, Shot, View
from showtell.core.footage import Footage
from showtell.core.frame import Frame
from showtell.core.job import Job
from showtell.core.names import checked_name
from showtell.engines.detector_cache import DetectorCache
from showtell.engines.protocol import Detector, Embedder, guesses_of
from showtell.engines.registry import EngineParts
from showtell.engines.segmenter import Hint
from showtell.sources.kinds import PictureLike
from showtell.sources.pictures import read_picture
from showtell.store import catalogue
from showtell.store.lessons import save_lesson
from showtell.store.overruling import SAME_REGION
from showtell.teaching.contradictions import Precedents
from showtell.teaching.lesson import placed
from showtell.teaching.naming import found_at, thing_named
from showtell.teaching.outcomes import Corrected
from showtell.teaching.regions import confirmed, in_box, pointed_at, side_to_keep, view_of
from showtell.teaching.teach import follow_up, ready_engine

_FEWEST_PIXELS = 8 * 8
"""Nothing could be known again by a smaller view."""

_MAY_BE_THERE = DEFAULT_THRESHOLD / 2
"""The lowest score of a thing kept out of the background: a near miss must not be learned as one.

Ignoring a region wrongly costs only a little background.
"""


@dataclass(frozen=True)
class Remark:
    """What a person says of a region: the name that it has, the one that it has not, or both.

    Attributes:
        missed: whether the detector overlooked the thing, so that no detection can stand for it.
    """

    right: str | None
    wrong: str | None
    missed: bool

    @classmethod
    def checked(cls, is_: str | None, is_not: str | None, missed: str | None) -> Remark:
        if missed is not None:
            if is_ is not None or is_not is not None:
                raise InputError("Say what was missed, or what a box is or is not, but not both.")
            return cls(checked_name(missed), None, missed=True)
        if is_ is None and is_not is None:
            raise InputError("Say what the region is, what it is not, or what was missed there.")
        right, wrong = (None if name is None else checked_name(name) for name in (is_, is_not))
        if right == wrong:
            raise InputError(f'A region cannot both be "{right}" and not be it.')
        return cls(right, wrong, missed=False)


def correct(
    detectors: DetectorCache,
    picture: PictureLike,
    hint: Hint | None,
    outline: Detection | None,
    remark: Remark,
    job: Job,
) -> Corrected:
    if outline and hint:
        raise InputError("Give an outline, or a box and points, but not both.")
    known = [each.name for each in catalogue.list_objects(detectors.database)]
    must_be_known = remark.right if remark.missed else remark.wrong
    if must_be_known is not None and must_be_known not in known:
        raise catalogue.unknown_object(must_be_known, known)
    if not (outline or hint) and remark.missed:
        raise InputError("Say where it was missed: give a box round it, or a point on it.")
    frame = read_picture(picture)
    footage = Footage.of(frame)
    source, hint = footage.source, Hint(outline.box) if outline else hint
    hint = hint and placed(hint, footage)
    engine = ready_engine(detectors)

    detector = detectors.current(job).detector
    job.report("Finding", 0, 1)
    found = detector.find(frame) if detector else []
    job.report("Finding", 1, 1)
    try:
        meant = _meant(found, hint, remark) if hint else _only_find(detector, frame, found, remark)
        said = list(_said(detectors.parts(engine), detector, frame, meant, hint, outline, remark))
    except (InputError, LessonError) as error:
        error.args = (f"Could not correct {source}: {error} Nothing was saved.",)
        raise

    embedding = meant.embedding if meant else None
    if embedding is None and isinstance(detector, Embedder):
        embedding = detector.embed(frame, said[0].box)
    contradicts = Precedents(detectors).against(
        frame, said[0], embedding, remark.right, remark.wrong
    )

    new = [] if remark.right is None or remark.right in known else [remark.right]
    shot = Shot(frame, (*said, *_bystanders(found, said)))
    saved = save_lesson(
        detectors.database,
        job.steps("Saving the correction", [shot]),
        kind="correction",
        source=source,
        engine=engine,
        named=new,
        naming=thing_named(
            detectors.database, remark.right, found_at(said[-1].box, found), remark.wrong
        ),
        longest_side=side_to_keep(frame, said),
    )
    sheet = follow_up(detectors, job, remark.right or remark.wrong, saved.lesson)
    box = said[-1].box
    return Corrected(saved.lesson, box, remark.right, remark.wrong, bool(new), sheet, contradicts)


def _said(
    parts: EngineParts,
    detector: Detector | None,
    frame: Frame,
    meant: Detection | None,
    hint: Hint | None,
    outline: Detection | None,
    remark: Remark,
) -> Iterator[View]:
    """The remark as views: first what the region is not, then what it is."""

    def fit(box: Box) -> float:
        guess = detector.name_box(frame, box) if detector else None
        return guess.score if guess and guess.name == remark.right else 0

    def outlined() -> View:
        assert hint
        if outline:
            return view_of(frame, outline)
        if hint.box and not hint.points + hint.not_points:
            view = in_box(parts, frame, hint.box)
        else:
            view = pointed_at(parts, frame, hint, fit)
        if (box := frame.to_pixels(view.box)).area < _FEWEST_PIXELS:
            raise InputError(
                f"the thing is only {box.width:.0f}x{box.height:.0f} pixels, too few to know it "
                "by. Give a picture in which it is larger."
            )
        return view

    is_drawn = hint is not None and bool(hint.box or len(hint.points + hint.not_points) > 1)
    if remark.wrong is not None:
        if not (meant or is_drawn):
            raise InputError(
                f'no "{remark.wrong}" is found at that point. '
                "Point inside a box that was found, or give a box."
            )
        # The very region that misled the detector is the best counter-example.
        region = view_of(frame, meant) if meant else outlined()
        yield replace(region, role=Role.IS_NOT, name=remark.wrong)
    if remark.right is not None:
        region = confirmed(parts, frame, meant) if meant and not is_drawn else outlined()
        yield replace(region, name=remark.right)


def _only_find(
    detector: Detector | None, frame: Frame, found: Sequence[Detection], remark: Remark
) -> Detection:
    """The one that has the name. Failing any, it may have been seen in a thorough search."""
    name = remark.wrong or remark.right

    def named(guesses: Sequence[Detection]) -> list[Detection]:
        return [one for one in guesses if one.name == name and one.score >= DEFAULT_THRESHOLD]

    finds = named(found)
    if detector and not finds:
        finds = named(guesses_of(detector, frame, DEFAULT_THRESHOLD, thorough=True))
    if not finds:
        raise InputError(f'no "{name}" is found in it. Say where, with a box or a point.')
    if finds[1:]:
        boxes = " or ".join(",".join(f"{edge:.0f}" for edge in one.box) for one in finds)
        raise AmbiguousError(
            f'"{name}" is found {len(finds)} times. Say which, by its box: {boxes}.', finds
        )
    return finds[0]


def _meant(found: Sequence[Detection], hint: Hint, remark: Remark) -> Detection | None:
    """The detection that the remark is about, if any."""
    if remark.missed:
        return None
    if remark.wrong is None:
        suspects = [one for one in found if one.score >= DEFAULT_THRESHOLD]
    else:
        suspects = [one for one in found if one.name == remark.wrong]
    if box := hint.box:
        matches = [one for one in suspects if one.box.iou(box) > SAME_REGION]
        return max(matches, key=lambda one: one.box.iou(box), default=None)
    x, y = hint.points[0]

    def fit(one: Detection) -> tuple[bool, bool, float]:
        """Of boxes that overlap, a person means one that they were shown, and the innermost."""
        moved = replace(one, box=one.box.moved(-x, -y))
        return one.score >= DEFAULT_THRESHOLD, bool(moved.mask_in((1, 1)).any()), -one.box.area

    under = [d for d in suspects if d.box.x0 <= x <= d.box.x1 and d.box.y0 <= y <= d.box.y1]
    return max(under, key=fit, default=None)


def _bystanders(found: Sequence[Detection], said: Sequence[View]) -> Iterator[View]:
    """The other things in the picture, which would be background if no view covered them.

    Each is kept under its own name, so that forgetting that object leaves no trace of it here.
    """
    for one in found:
        is_meant = any(one.box.iou(view.box) > SAME_REGION for view in said)
        if one.score >= _MAY_BE_THERE and not is_meant:
            yield View(one.box, role=Role.IGNORE, name=one.name)
