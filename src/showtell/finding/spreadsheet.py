"""Results and events as CSV that a spreadsheet opens without running any of it."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable

from showtell.core.detection import Detection
from showtell.core.events import Event
from showtell.finding.result import Result

CSV_HEADER = "source,frame,time,name,score,x0,y0,x1,y1,track,error,shortfall"
DEPTH_CSV_HEADER = f"{CSV_HEADER},x,y,z,size_x,size_y,size_z"
EVENT_CSV_HEADER = "at,source,place,zone,frame,time,event,name,score,x0,y0,x1,y1"

# A cell can also begin after a semicolon or a tab, where the spreadsheet splits on those instead.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]{0,99}[=+\-@\uff1d\uff0b\uff0d\uff20])")


def csv_lines(result: Result, *, depth: bool = False) -> list[str]:
    """A line for each detection, or one with no name if there is none. See `CSV_HEADER`.

    Args:
        depth: add the columns of `DEPTH_CSV_HEADER`.

    Example:
        >>> from showtell import Box, Detection
        >>> csv_lines(Result("a.mp4", 12, 0.4, [Detection("=mug", 0.9, Box(1, 2, 5, 8))]))
        ["a.mp4,12,0.4,'=mug,0.9,1,2,5,8,,,"]
    """
    place, error = (result.source, result.frame, round(result.time, 3)), result.error
    lines = []
    for one in [*result.detections] or (None,):
        row = [*place, *_cells(one), one and one.track, error, one and one.shortfall]
        if depth and one and one.position and one.size:
            row += [round(metres, 4) for metres in (*one.position, *one.size)]
        elif depth:
            row += [None] * 6
        lines.append(csv_line(row))
    return lines


def event_csv_line(event: Event) -> str:
    """See `EVENT_CSV_HEADER`. The time of day is local, in the form that spreadsheets read."""
    at = event.at and f"{event.at.astimezone():%Y-%m-%d %H:%M:%S}"
    place = event.source, event.place, event.zone, event.frame, round(event.time, 3)
    return csv_line((at, *place, event.kind, *_cells(event.detection)))


def _cells(found: Detection | None) -> tuple[object, ...]:
    return (found.name, round(found.score, 4), *map(round, found.box)) if found else (None,) * 6


def csv_line(cells: Iterable[object]) -> str:
    """Text that would be read as a formula gets an apostrophe before it."""
    line = io.StringIO()
    safe = (_FORMULA.sub(r"\1'", cell) if isinstance(cell, str) else cell for cell in cells)
    csv.writer(line).writerow(safe)
    return line.getvalue().removesuffix("\r\n")
