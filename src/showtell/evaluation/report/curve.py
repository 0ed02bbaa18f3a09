"""The precision-recall curve."""

from __future__ import annotations

from xml.etree.ElementTree import Element

from showtell.evaluation.figures import CurvePoint, Evaluation
from showtell.evaluation.report.markup import ratio, tag

_LEFT, _TOP, _WIDTH, _HEIGHT = 56, 12, 420, 320
_TICKS = (0, 0.2, 0.4, 0.6, 0.8, 1)


def precision_recall(evaluation: Evaluation) -> Element:
    """All objects together, with the threshold in use and the one with the best F1 marked."""
    best = max(evaluation.curve, key=lambda point: point.f1)
    total = evaluation.total
    used = CurvePoint(evaluation.threshold, total.precision or 0, total.recall or 0, total.f1 or 0)
    # Level up to the first point, which is far to the right when many finds share the top score.
    points = [evaluation.curve[0]._replace(recall=0), *evaluation.curve]
    line = " ".join(f"{_x(each.recall):.1f},{_y(each.precision):.1f}" for each in points)
    chart = tag(
        "svg",
        *_axes(),
        tag("polyline", points=line, class_="line"),
        tag("circle", cx=_x(best.recall), cy=_y(best.precision), r=8, class_="best"),
        tag("circle", cx=_x(used.recall), cy=_y(used.precision), r=5, class_="used"),
        viewBox=f"0 0 {_LEFT + _WIDTH + 14} {_TOP + _HEIGHT + 46}",
        class_="curve",
        role="img",
        aria_label="Precision against recall, as the threshold falls",
    )
    key = tag("div", _key("used", "In use", used), _key("best", "Best F1 on these pictures", best))
    return tag("div", chart, key, class_="beside")


def _key(kind: str, title: str, point: CurvePoint) -> Element:
    return tag(
        "div",
        tag("h3", tag("span", class_=f"dot {kind}"), f"{title}: threshold {point.threshold:g}"),
        tag(
            "p",
            f"F1 {ratio(point.f1)}, precision {ratio(point.precision)}, "
            f"recall {ratio(point.recall)}",
        ),
    )


def _axes() -> list[Element]:
    parts = [
        tag("text", "Recall", x=_x(0.5), y=_y(0) + 38, class_="axis"),
        tag("text", "Precision", transform=f"translate(12 {_y(0.5)}) rotate(-90)", class_="axis"),
    ]
    for tick in _TICKS:
        parts += [
            tag("line", x1=_x(0), x2=_x(1), y1=_y(tick), y2=_y(tick)),
            tag("line", x1=_x(tick), x2=_x(tick), y1=_y(0), y2=_y(1)),
            tag("text", f"{tick:g}", x=_x(0) - 10, y=_y(tick), text_anchor="end"),
            tag("text", f"{tick:g}", x=_x(tick), y=_y(0) + 16, text_anchor="middle"),
        ]
    return parts


def _x(recall: float) -> float:
    return _LEFT + recall * _WIDTH


def _y(precision: float) -> float:
    return _TOP + (1 - precision) * _HEIGHT
