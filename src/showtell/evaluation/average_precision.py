"""COCO's average precision of boxes, by the reference implementation."""

from __future__ import annotations

import io
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.evidence import Role, View


class AveragePrecision:
    """Is told each picture in turn, and keeps its boxes."""

    def __init__(self) -> None:
        self._pictures = 0
        self._categories: dict[str, int] = {}
        self._truths: list[dict[str, Any]] = []
        self._finds: list[dict[str, Any]] = []

    def add(self, views: Sequence[View], detections: Sequence[Detection]) -> None:
        """Weak guesses included: AP has no threshold."""
        self._pictures += 1
        for view in views:
            self._note(self._truths, view.name, view.box, iscrowd=view.role is Role.IGNORE)
        for found in detections:
            self._note(self._finds, found.name, found.box, score=found.score)

    def figures(self) -> tuple[float | None, float | None]:
        """AP over IoUs from 0.5 to 0.95, and at 0.5. None if there was nothing to find."""
        if all(truth["iscrowd"] for truth in self._truths):
            return None, None
        with redirect_stdout(io.StringIO()):  # It prints its progress.
            scoring = COCOeval(self._indexed(self._truths), self._indexed(self._finds), "bbox")
            # COCO's headline setting alone: boxes of every size, and 100 finds a picture.
            scoring.params.areaRng, scoring.params.maxDets = scoring.params.areaRng[:1], [100]
            scoring.evaluate()
            scoring.accumulate()
        precision = scoring.eval["precision"]  # by IoU first; -1 for a name with no true box
        ap, ap50 = (float(part[part >= 0].mean()) for part in (precision, precision[0]))
        return ap, ap50

    def _note(self, boxes: list[dict[str, Any]], name: str, box: Box, **more: float) -> None:
        boxes.append(
            {
                "id": len(boxes) + 1,  # It takes 0 for "unmatched".
                "image_id": self._pictures,
                "category_id": self._categories.setdefault(name, len(self._categories)),
                "bbox": [box.x0, box.y0, box.width, box.height],
                "area": box.area,
                **more,
            }
        )

    def _indexed(self, boxes: list[dict[str, Any]]) -> COCO:
        coco = COCO()
        coco.dataset = {
            "images": [{"id": number + 1} for number in range(self._pictures)],
            "categories": [{"id": number} for number in self._categories.values()],
            "annotations": boxes,
        }
        coco.createIndex()
        return coco
