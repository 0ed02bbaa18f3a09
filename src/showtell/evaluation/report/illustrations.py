"""The worst few mistakes of each cause, as small pictures."""

from __future__ import annotations

import math
from base64 import b64encode
from bisect import bisect_right
from dataclasses import dataclass, field
from pathlib import PurePath
from xml.etree.ElementTree import Element

from PIL import Image

from showtell.core.box import Box
from showtell.core.frame import Frame
from showtell.drawing.boxes import jpeg_of
from showtell.evaluation.figures import Evaluation
from showtell.evaluation.mistakes import Cause, Mistake
from showtell.evaluation.report.markup import named, ratio, tag

KEPT_PER_CAUSE = 8

_WIDTH, _HEIGHT = 480, 360
_CONTEXT = 1.8
"""A crop is this many times the size of its boxes, so that the place can be recognised."""

_LEAST_SHARE = 0.25
"""Of the picture's width: a closer crop of a tiny box would be a blur."""


@dataclass(frozen=True)
class Illustration:
    """A mistake, and a JPEG of the `crop` of its picture."""

    mistake: Mistake
    source: str
    severity: float
    crop: Box
    jpeg: bytes = field(repr=False)


class WorstMistakes:
    """`illustrations` holds each cause's worst, worst first."""

    def __init__(self) -> None:
        self.illustrations: dict[Cause, list[Illustration]] = {cause: [] for cause in Cause}

    def offer(self, frame: Frame, mistake: Mistake) -> None:
        kept = self.illustrations[mistake.cause]
        severity = _severity(frame, mistake)
        place = bisect_right(kept, -severity, key=lambda illustration: -illustration.severity)
        if place < KEPT_PER_CAUSE:
            crop = _crop(frame, mistake)
            kept.insert(
                place, Illustration(mistake, frame.source, severity, crop, _jpeg(frame, crop))
            )
            del kept[KEPT_PER_CAUSE:]


def _severity(frame: Frame, mistake: Mistake) -> float:
    """The larger a missed thing, the lower a right score, or the higher a wrong one, the worse."""
    if mistake.found is None:
        return _boxes(mistake)[0].area / (frame.size[0] * frame.size[1])
    return -mistake.found.score if mistake.cause is Cause.LOW_SCORE else mistake.found.score


def _boxes(mistake: Mistake) -> list[Box]:
    return [part.box for part in (mistake.truth, mistake.found) if part is not None]


def _crop(frame: Frame, mistake: Mistake) -> Box:
    x0s, y0s, x1s, y1s = zip(*_boxes(mistake), strict=True)
    around = Box(min(x0s), min(y0s), max(x1s), max(y1s)).grown(_CONTEXT)
    across, down = frame.size
    wish = max(around.width, around.height * _WIDTH / _HEIGHT, across * _LEAST_SHARE)
    width, height = min(wish, across), min(wish * _HEIGHT / _WIDTH, down)
    x = min(max(around.centre[0] - width / 2, 0), across - width)
    y = min(max(around.centre[1] - height / 2, 0), down - height)
    return Box(x, y, x + width, y + height)


def _jpeg(frame: Frame, crop: Box) -> bytes:
    picture = Image.fromarray(frame.pixels)
    region = frame.to_pixels(crop).clipped(*picture.size)
    zoom = min(_WIDTH / crop.width, _HEIGHT / crop.height)
    size = max(1, round(crop.width * zoom)), max(1, round(crop.height * zoom))
    return jpeg_of(picture.resize(size, box=region), 80)


_EXPLANATIONS = {
    Cause.MISSED: "No guess had the right name and place. Largest first. "
    "Teach these sides, or in this light.",
    Cause.LOW_SCORE: "The right name and place, but under the threshold. Lowest first. "
    "Another lesson, or a lower threshold, may bring them in.",
    Cause.LOOSE_BOX: "The right name, but the boxes overlap too little. Surest first. "
    "Check on the contact sheet that the whole thing was cut out.",
    Cause.WRONG_NAME: "The right place, but another object's name. Surest first. "
    "Teach the sides on which the two differ.",
    Cause.FALSE_FIND: "No true box is left to go with it. Surest first. "
    "Teach a look-alike under its own name, or add the label if it is right.",
    Cause.UNTAUGHT: "The memory has no object of this name. Largest first. "
    "Teach it, or check that the label is spelled as it was taught.",
}


def mistakes_by_cause(evaluation: Evaluation, worst: WorstMistakes) -> list[Element]:
    parts = []
    for cause, illustrations in worst.illustrations.items():
        if count := evaluation.causes[cause]:
            shown = (
                f"worst {len(illustrations)} of {count:,}"
                if count > len(illustrations)
                else f"{count}"
            )
            parts += [
                tag("h3", cause.capitalize(), " ", tag("small", shown)),
                tag("p", _EXPLANATIONS[cause]),
                tag("div", *map(_figure, illustrations), class_="illustrations"),
            ]
    return parts


def _figure(illustration: Illustration) -> Element:
    truth, found, crop = illustration.mistake.truth, illustration.mistake.found, illustration.crop
    address = "data:image/jpeg;base64," + b64encode(illustration.jpeg).decode()
    layers = [tag("image", href=address, preserveAspectRatio="none", **_place(crop))]
    lines = []
    if truth:
        layers += _outline(truth.box, "true")
        lines.append(tag("div", tag("span", class_="swatch true"), "True: ", named(truth.name)))
    if found:
        layers += _outline(found.box, "said")
        detail = f", score {_rounded_down(found.score)}"
        if truth and illustration.mistake.cause is Cause.LOOSE_BOX:
            detail += f", IoU {_rounded_down(truth.box.iou(found.box))}"
        swatch = tag("span", class_="swatch said")
        lines.append(tag("div", swatch, "Said: ", named(found.name), detail))
    file = PurePath(illustration.source).name
    view = f"{crop.x0:g} {crop.y0:g} {crop.width:g} {crop.height:g}"
    return tag(
        "figure",
        tag("svg", *layers, viewBox=view, role="img", aria_label=f"Part of {file}"),
        tag("figcaption", *lines, tag("small", named(file), title=illustration.source)),
    )


def _rounded_down(value: float) -> str:
    """So that what fell short of 0.5 never reads 0.50."""
    return ratio(math.floor(round(value * 100, 6)) / 100)


def _outline(box: Box, kind: str) -> list[Element]:
    """On a dark line, to show against any picture."""
    return [tag("rect", class_=layer, **_place(box)) for layer in ("shade", kind)]


def _place(box: Box) -> dict[str, float]:
    return {"x": box.x0, "y": box.y0, "width": box.width, "height": box.height}
