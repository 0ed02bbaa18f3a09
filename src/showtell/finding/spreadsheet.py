"""Results as CSV that a spreadsheet opens without running any of it."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable

from showtell.finding.result import Result

CSV_HEADER = "source,frame,time,name,score,x0,y0,x1,y1,track,error,shortfall"

# A cell can also begin after a semicolon or a tab, where the spreadsheet splits on those instead.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]{0,99}[=+\-@\uff1d\uff0b\uff0d\uff20])")


def csv_lines(result: Result) -> list[str]:
    """A line for each detection, or one with no name if there is none. See `CSV_HEADER`.

    Example:
        >>> from showtell import Box, Detection
        >>> csv_lines(Result("a.mp4", 12, 0.4, [Detection("=mug", 0.9, Box(1, 2, 5, 8))]))
        ["a.mp4,12,0.4,'=mug,0.9,1,2,5,8,,,"]
    """
    place, error = (result.source, result.frame, round(result.time, 3)), result.error
    rows: list[tuple[object, ...]] = [
        (one.name, round(one.score, 4), *map(round, one.box), one.track, error, one.shortfall)
        for one in result.detections
    ]
    return [csv_line((*place, *row)) for row in rows or [(*(None,) * 7, error, None)]]


def csv_line(cells: Iterable[object]) -> str:
    """Text that would be read as a formula gets an apostrophe before it."""
    line = io.StringIO()
    safe = (_FORMULA.sub(r"\1'", cell) if isinstance(cell, str) else cell for cell in cells)
    csv.writer(line).writerow(safe)
    return line.getvalue().removesuffix("\r\n")
