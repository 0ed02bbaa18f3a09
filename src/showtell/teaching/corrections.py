"""From a person's word on one region of a picture to a saved correction."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from showtell.core.detection import DEFAULT_THRESHOLD, Detection
from showtell.core.errors import InputError, LessonError
from showtell.core.evidence import Role, Shot, View
from showtell.core.footage import Footage
from showtell.core.frame import Frame
from showtell.core.job import Job
from showtell.core.names import checked_name
from showtell.engines.detector_cache import DetectorCache
from showtell.engines.segmenter import Hint
from showtell.sources.kinds import PictureLike
from showtell.sources.pictures import read_picture
from showtell.store import catalogue
from showtell.store.lessons import save_lesson
from showtell.store.overruling import SAME_REGION
from showtell.teaching.lesson import placed
from showtell.teaching.naming import found_at, thing_named
from showtell.teaching.outcomes import Corrected
from showtell.teaching.teach import follow_up, ready_engine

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
    frame = read_picture(picture)
    footage = Footage.of(frame)
    source, hint = footage.source, placed(Hint(outline.box) if outline else hint, footage)
    engine = ready_engine(detectors)

    detector = detectors.current(job).detector
    job.report("Finding", 0, 1)
    found = detector.find(frame) if detector else []
    job.report("Finding", 1, 1)
    try:
        said = list(_said(detectors, frame, found, hint, outline, remark, job))
    except (InputError, LessonError) as error:
        raise type(error)(f"Could not correct {source}: {error} Nothing was saved.") from error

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
    )
    sheet = follow_up(detectors, job, remark.right or remark.wrong, saved.lesson)
    return Corrected(saved.lesson, said[-1].box, remark.right, remark.wrong, bool(new), sheet)


def _said(
    detectors: DetectorCache,
    frame: Frame,
    found: Sequence[Detection],
    hint: Hint,
    outline: Detection | None,
    remark: Remark,
    job: Job,
) -> Iterator[View]:
    """The remark as views: first what the region is not, then what it is."""
    meant = _meant(found, hint, remark)
    parts = detectors.parts(detectors.engine)

    def outlined(hint: Hint) -> View:
        if outline:
            return view_of(frame, outline)
        if hint.box and not hint.points + hint.not_points:
            return parts.outlined(Shot(frame, (View(hint.box),))).views[0]
        return parts.segmenter(Footage.of(frame), job).outline(hint)

    is_one_click = not hint.box and len(hint.points + hint.not_points) == 1
    if remark.wrong is not None:
        # The very region that misled the detector is the best counter-example.
        if meant:
            region = view_of(frame, meant)
        elif not is_one_click:
            region = outlined(hint)
        else:
            raise InputError(
                f'no "{remark.wrong}" is found at that point. '
                "Point inside a box that was found, or give a box."
            )
        yield replace(region, role=Role.IS_NOT, name=remark.wrong)
    if remark.right is not None:
        region = outlined(Hint(meant.box) if meant and is_one_click else hint)
        yield replace(region, name=remark.right)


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


def view_of(frame: Frame, detection: Detection) -> View:
    if detection.mask is None:
        return View(detection.box)
    height, width = frame.pixels.shape[:2]
    in_pixels = replace(detection, box=frame.to_pixels(detection.box))
    return View(detection.box, in_pixels.mask_in((width, height)))


def _bystanders(found: Sequence[Detection], said: Sequence[View]) -> Iterator[View]:
    """The other things in the picture, which would be background if no view covered them.

    Each is kept under its own name, so that forgetting that object leaves no trace of it here.
    """
    for one in found:
        is_meant = any(one.box.iou(view.box) > SAME_REGION for view in said)
        if one.score >= _MAY_BE_THERE and not is_meant:
            yield View(one.box, role=Role.IGNORE, name=one.name)
