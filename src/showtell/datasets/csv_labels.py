"""Reading a table with a row for each box, as Roboflow, VoTT, makesense and RetinaNet have it."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from showtell.core.box import Box
from showtell.core.errors import InputError
from showtell.core.evidence import View
from showtell.datasets.label_files import PictureLocator, explained, label_text, numbers, quoted
from showtell.datasets.labels import LabelledPicture
from showtell.datasets.listings import Listing, Mark, are_fractions, marked_pictures
from showtell.sources.files import is_picture_name

_HEADINGS = {
    "picture": "filename imagename imagepath imagefile image filepath file path imageid source",
    "name": "classname labelname categoryname class label category name",
    "x0": "xmin x0 x1 xtl left bboxx",
    "y0": "ymin y0 y1 ytl top bboxy",
    "x1": "xmax x2 x1 xbr right",
    "y1": "ymax y2 y1 ybr bottom",
    "across": "bboxwidth boxwidth w width",
    "down": "bboxheight boxheight h height",
    "width": "imagewidth width",
    "height": "imageheight height",
}
"""Best first. A bare x and y are not among them: they may be a corner or the centre."""

_CORNERS = ("x0", "y0", "x1", "y1")
_EXTENT = ("x0", "y0", "across", "down")
_RETINANET = ("picture", *_CORNERS, "name")
"""Its files have no header."""

_Row = tuple[int, dict[str, str]]


def read_csv(
    files: Sequence[Path], folder: Path | None, with_empty: bool = False
) -> dict[Path, list[LabelledPicture]]:
    """The pictures of each file that is a table of boxes. `folder` holds the whole data set."""
    pictures = {}
    for file in files:
        with explained(file):
            text = label_text(file)
            for delimiter in ",;\t|":
                if rows := list(_rows(text, delimiter)):
                    listings = [_listing(*row, delimiter) for row in rows]
                    found = marked_pictures(PictureLocator(file, folder), listings, with_empty)
                    if are_fractions(view for picture in found for view in picture.views):
                        found = [replace(picture, in_fractions=True) for picture in found]
                    pictures[file] = found
                    break
    return pictures


def _rows(text: str, delimiter: str) -> Iterator[_Row]:
    """The line number and cells of each row below the header, which may have a title above it."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    columns: dict[str, int] = {}
    header = None
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if not columns and (columns := _named_columns(cells)):
                header = cells
            if not columns and _is_retinanet(cells):
                columns = {key: place for place, key in enumerate(_RETINANET)}
            if columns and any(cells) and cells != header:
                cells += [""] * (max(columns.values()) + 1 - len(cells))
                yield reader.line_num, {key: cells[place] for key, place in columns.items()}
    except csv.Error as error:
        raise InputError(f"line {reader.line_num} is not valid CSV ({error}).") from None


def _named_columns(cells: list[str]) -> dict[str, int]:
    free = {re.sub(r"[\W_]|\(.*\)", "", cell.lower()): place for place, cell in enumerate(cells)}
    if "x3" in free:  # The corners of a tilted box.
        return {}
    columns = {}
    for key, headings in _HEADINGS.items():
        if key in ("across", "down") and "x1" in columns:
            continue
        if heading := next((one for one in headings.split() if one in free), None):
            columns[key] = free.pop(heading)
    is_whole = any(columns.keys() >= {"picture", "name", *box} for box in (_CORNERS, _EXTENT))
    return columns if is_whole else {}


def _is_retinanet(cells: list[str]) -> bool:
    if len(cells) != len(_RETINANET) or not is_picture_name(Path(cells[0]).name):
        return False
    return [bool(re.fullmatch(r"-?[0-9.]+", cell)) for cell in cells[1:]] == [True] * 4 + [False]


def _listing(line: int, row: dict[str, str], delimiter: str) -> Listing:
    has_corners = row.keys() >= set(_CORNERS)
    cells = [_decimal(row[key], delimiter) for key in (_CORNERS if has_corners else _EXTENT)]
    if not any(cells):  # A picture with nothing in it, or a note below the table.
        return Listing(row["picture"], (0, 0), [])
    x0, y0, x1, y1 = numbers(cells, f"line {line}")
    if not row["picture"] or not row["name"]:
        raise InputError(f"line {line} has a box, but lacks its picture or its name.")
    if has_corners and (x1 < x0 or y1 < y0):
        raise InputError(f"line {line} holds {quoted(cells)}, not xmin, ymin, xmax, ymax.")
    box = Box(x0, y0, x1, y1) if has_corners else Box(x0, y0, x0 + x1, y0 + y1)
    sides = [_decimal(row.get(key, ""), delimiter) for key in ("width", "height")]
    width, height = numbers((side or 0 for side in sides), f"line {line}")
    is_own_size = max(abs(width - box.width), abs(height - box.height)) <= 1  # Not the picture's.
    size = (0, 0) if is_own_size and (x0 or y0) else (width, height)
    return Listing(row["picture"], size, [Mark(View(box, name=row["name"]))])


def _decimal(cell: str, delimiter: str) -> str:
    """A comma is a decimal one, unless it may as well mark the thousands."""
    is_ambiguous = delimiter != ";" and re.fullmatch("[1-9][0-9]?,[0-9]{3}", cell)
    return cell if is_ambiguous else cell.replace(",", ".")
