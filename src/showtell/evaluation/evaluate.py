"""From labelled pictures to figures and a report."""

from __future__ import annotations

import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from showtell.core.detection import DEFAULT_THRESHOLD, Detection
from showtell.core.errors import InputError, UnknownObjectError
from showtell.core.evidence import View
from showtell.core.frame import Frame, Unreadable
from showtell.core.job import Job
from showtell.core.names import checked_name
from showtell.datasets.coco import read_coco_truth
from showtell.datasets.labels import Labels
from showtell.engines.detector_cache import DetectorCache
from showtell.engines.protocol import Detector, Embedder, guesses_of
from showtell.evaluation.average_precision import AveragePrecision
from showtell.evaluation.figures import Evaluation
from showtell.evaluation.mistakes import Verdict, match, wanted
from showtell.evaluation.report.illustrations import WorstMistakes
from showtell.evaluation.report.page import check_report_path, report_page, write_report
from showtell.evaluation.report.scatter import Embeddings
from showtell.evaluation.tally import Tally
from showtell.finding.search import check_threshold
from showtell.sources.pictures import read_picture

log = logging.getLogger(__name__)


def evaluate(
    detectors: DetectorCache,
    truth: Path,
    threshold: float | None,
    given_boxes: bool,
    report: Path | None,
    job: Job,
) -> Evaluation:
    if threshold is None:
        threshold = 0.0 if given_boxes else DEFAULT_THRESHOLD
    check_threshold(threshold)
    labels = read_coco_truth(truth)
    if report is not None:
        check_report_path(report, [detectors.database.path, *labels.files()])
    # One detector for all pictures, whatever is taught meanwhile.
    detector, untaught = _detector(detectors, labels, given_boxes, job)
    engine = detectors.engine

    tally, worst, seconds = Tally(threshold, set(untaught)), WorstMistakes(), 0.0
    unreadable = list(labels.unreadable)
    precision, embeddings = AveragePrecision(), None
    if report is not None and isinstance(detector, Embedder):
        embeddings = Embeddings(detector, sum(len(wanted(each.views)) for each in labels.pictures))
    for picture in job.steps("Evaluating", labels.pictures):
        try:
            frame = read_picture(picture.path)
        except InputError as error:
            unreadable.append(Unreadable(str(picture.path), str(error)))
            continue
        views = [replace(view, name=checked_name(view.name)) for view in picture.views]
        start = time.perf_counter()
        detections = _ask(detector, frame, views, given_boxes, threshold)
        seconds += time.perf_counter() - start
        for mistake in tally.add(views, detections, _judge(views, detections, given_boxes)):
            worst.offer(frame, mistake)
        if not given_boxes:
            precision.add(views, detections)
        if embeddings:
            embeddings.offer(frame, wanted(views))

    ap, ap50 = precision.figures()
    evaluation = Evaluation(
        truth=labels.source,
        engine=engine,
        threshold=threshold,
        given_boxes=given_boxes,
        pictures=tally.pictures,
        seconds=seconds,
        objects=tally.objects(),
        names=tally.names,
        top1=tally.top1,
        confusion=dict(tally.confusion),
        causes=tally.causes,
        curve=tally.curve(),
        unreadable=unreadable,
        ap=ap,
        ap50=ap50,
    )
    if report is not None:
        write_report(report, report_page(evaluation, worst, embeddings.kept if embeddings else ()))
    return evaluation


def _detector(
    detectors: DetectorCache, labels: Labels, given_boxes: bool, job: Job
) -> tuple[Detector, list[str]]:
    """The memory's detector, if there is something to ask of it, and the names that it lacks."""
    names = {checked_name(view.name) for each in labels.pictures for view in wanted(each.views)}
    if given_boxes and not names and not labels.unreadable:
        raise InputError(f"{labels.source} has no boxes to name. Evaluate it without given boxes.")
    current = detectors.current(job)
    if current.detector is None:
        raise UnknownObjectError(
            f"The memory {detectors.database.path} knows no objects yet, so there is nothing to "
            "evaluate. Teach one first."
        )
    if untaught := sorted(names - set(current.names)):
        some = ", ".join(f'"{name}"' for name in untaught[:3])
        others = f" and {len(untaught) - 3} more" if untaught[3:] else ""
        log.warning("Never taught, so every box counts as not found: %s%s.", some, others)
    return current.detector, untaught


def _ask(
    detector: Detector, frame: Frame, views: Sequence[View], given_boxes: bool, threshold: float
) -> list[Detection]:
    if given_boxes:
        return [detector.name_box(frame, view.box) for view in wanted(views)]
    return guesses_of(detector, frame, threshold)


def _judge(views: Sequence[View], detections: list[Detection], given_boxes: bool) -> list[Verdict]:
    if given_boxes:
        return [Verdict(*pair) for pair in zip(detections, wanted(views), strict=True)]
    return match(views, detections)
