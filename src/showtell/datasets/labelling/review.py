"""The list of frames that a person should look at, and a drawing of each."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from showtell.datasets.labelling.decisions import Decision
from showtell.datasets.writer import DataSet
from showtell.drawing.boxes import draw, jpeg_of
from showtell.finding.result import Result
from showtell.finding.spreadsheet import csv_line
from showtell.sources.pictures import read_picture

_COLUMNS = ("picture", "source", "frame", "time", "name", "doubt")


def write_review(
    data_set: DataSet, frames: Mapping[Path, tuple[Result, tuple[int, int], Decision]]
) -> Path:
    """`frames` has, for each written picture, its origin, its full size and its decision."""
    lines = [csv_line(_COLUMNS)]
    for file, (result, size, decision) in frames.items():
        if not decision.doubts:
            continue
        inner = file.relative_to(data_set.folder).as_posix()
        place = inner, result.source, result.frame, round(result.time, 3)
        lines += [csv_line((*place, one.detection.name, one.reason)) for one in decision.doubts]
        doubted = [doubt.detection for doubt in decision.doubts]
        boxes = [label for label in decision.labels if label not in doubted]
        boxes += [replace(one, name=f"{one.name}?") for one in dict.fromkeys(doubted)]
        drawing = draw(replace(read_picture(file), size=size), boxes)
        data_set.write(Path("review", file.name), jpeg_of(drawing))
    # Without the byte order mark, Excel would garble accents.
    text = "".join(f"{line}\r\n" for line in lines)
    return data_set.write(Path("review.csv"), text.encode("utf-8-sig", "backslashreplace"))
