"""Writing pictures and labels as a COCO or YOLO data set, into a folder of its own."""

from __future__ import annotations

import json
import logging
import os
import re
import secrets
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

import yaml

from showtell.core.box import Box
from showtell.core.errors import InputError, StoreError
from showtell.core.evidence import Role
from showtell.core.scratch import erase_abandoned, scratch_folder
from showtell.datasets.coco import COUNTER_EXAMPLES, OUR_INFO
from showtell.datasets.mending.pictures import Miniature
from showtell.finding.destinations import require_writable
from showtell.finding.spreadsheet import csv_line
from showtell.store.database import Database
from showtell.store.exports import ExportedLabel, ExportedPicture, Provenance, keep_export

log = logging.getLogger(__name__)

FORMATS = ("coco", "yolo")
ID_FILE = "showtell-export.id"
"""Says which of a memory's exports the folder is. Without it, the labels have to tell."""
UNPAINTED = Path("review", "unpainted")

_COCO_FILE = "_annotations.coco.json"
"""The name that Roboflow gives it, and that RF-DETR looks for."""
_YOLO_FILE = "data.yaml"
_SCORES_FILE = "scores.csv"
"""YOLO's trainers refuse a sixth number in a row."""
_LONGEST_STEM = 60
_DRAFT = ".showtell-export-"


@dataclass(frozen=True)
class Label:
    """One region, in pixels of the picture as it is written.

    Attributes:
        score: the detector's, or 1 for a view of the memory.
        segmentation: as COCO has it.
        area: of the mask, if there is one.
    """

    name: str
    box: Box
    role: Role = Role.IS
    score: float = 1.0
    segmentation: object = field(default_factory=list)
    area: float | None = None


@dataclass(frozen=True)
class Sample:
    """A written picture and its labels. `details` go into COCO's entry for the image."""

    file: Path
    size: tuple[int, int]
    labels: Sequence[Label]
    origin: Provenance
    details: Mapping[str, object] = field(default_factory=dict)


@contextmanager
def new_data_set(database: Database, folder: Path, format: str) -> Iterator[DataSet]:
    """Refuses a folder that holds anything. The data set appears there once the block ends.

    The memory keeps a note of its labels, to learn from once a person has mended them.
    """
    if format not in FORMATS:
        raise InputError(f'There is no format "{format}". Choose from: {", ".join(FORMATS)}.')
    require_writable(folder, folder)
    target = Path(os.path.realpath(folder))
    # The draft lies on the same disk, so that it only has to be renamed.
    nearest = next(filter(os.path.isdir, (target, *target.parents)))
    try:
        for place in (target, target.parent):
            erase_abandoned(place, _DRAFT)
        if nearest == target and (entry := next(target.iterdir(), None)):
            raise InputError(
                f"Cannot export to {folder}: it is not empty ({entry.name} is in it). "
                "Nothing was written. Give a new or empty folder."
            )
        with scratch_folder(nearest, _DRAFT) as scratch:
            data_set = DataSet(scratch / "draft", folder, format)
            yield data_set
            if nearest == target:
                _move_entries(data_set.draft, target)
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                data_set.draft.rename(target)
        data_set.note_in(database)
    except OSError as error:
        raise InputError(
            f"Could not export to {folder}: {error.strerror}. Nothing was kept."
        ) from None


def _move_entries(draft: Path, folder: Path) -> None:
    """A folder that exists is filled, not replaced: it may be a mount, or someone's shell's."""
    names = [entry.name for entry in draft.iterdir()]
    try:
        for name in sorted(names, key=lambda name: name in (_COCO_FILE, _YOLO_FILE)):
            (draft / name).rename(folder / name)
    except BaseException:
        for name in names:
            if not (draft / name).exists():
                (folder / name).rename(draft / name)
        raise


class DataSet:
    """Pictures are written as they come, and `finish` shares them out and labels them.

    Attributes:
        draft: where its files lie until it is whole.
        only_boxes: whether its format can say neither "is not" nor "ignore". Such labels are not
            written, so ignored regions have to be painted out of the pictures.
    """

    def __init__(self, draft: Path, folder: Path, format: str) -> None:
        self.draft, self._folder, self._is_yolo = draft, folder, format == "yolo"
        self.only_boxes = self._is_yolo
        self._stems: Counter[str] = Counter()
        self._id = secrets.token_hex(8)
        self._thumbnails: dict[str, bytes] = {}
        self._names: Sequence[str] = ()
        self._samples: list[Sample] = []

    def add_picture(self, source: str, frame: int | None, jpeg: bytes) -> Path:
        """Named after its source in plain ASCII, which every trainer on every system can open."""
        letters = unicodedata.normalize("NFKD", PureWindowsPath(source).stem).encode(
            "ascii", "ignore"
        )
        stem = "-".join(re.findall("[a-z0-9_]+", letters.decode().lower()))[:_LONGEST_STEM]
        stem = (stem or "picture") + ("" if frame is None else f"-{frame:06}")
        self._stems[stem] += 1
        # No source's name leaves two dashes in a row, so this cannot be another's.
        repeat = f"--{self._stems[stem]}" if self._stems[stem] > 1 else ""
        file = self.write(Path(f"{stem}{repeat}.jpg"), jpeg)
        self._thumbnails[file.name] = Miniature.of(file).values
        return file

    def repaint(self, file: Path, jpeg: bytes) -> None:
        """Put a copy with regions painted out in the place of a picture."""
        file.write_bytes(jpeg)
        self._thumbnails[file.name] += Miniature.of(file).values

    def write(self, inner: Path, content: bytes) -> Path:
        path = self._new(inner)
        path.write_bytes(content)
        return path

    def finish(
        self, names: Sequence[str], parts: Mapping[str, Sequence[Sample]]
    ) -> dict[Path, Path]:
        """Returns where each picture now is.

        Args:
            parts: ``train`` and ``valid``, or a single one called ``""``.
        """
        self._names, self._samples = names, [one for own in parts.values() for one in own]
        self.write(Path(ID_FILE), f"{self._id}\n".encode())
        moved = {}
        for part, samples in parts.items():
            for sample in samples:
                inner = Path(part, "images" if self._is_yolo else "", sample.file.name)
                moved[sample.file] = sample.file.replace(self._new(inner))
                if self._is_yolo:
                    rows = _yolo_rows(names, sample)
                    self.write(Path(part, "labels", f"{sample.file.stem}.txt"), rows.encode())
            if not self._is_yolo:
                self.write(Path(part, _COCO_FILE), json.dumps(_coco(names, samples)).encode())
        if self._is_yolo:
            self.write(Path(_YOLO_FILE), _data_yaml(names, list(parts)).encode())
            self.write_table(Path(_SCORES_FILE), self._scores(moved))
        return moved

    def write_table(self, inner: Path, rows: Iterable[Iterable[object]]) -> Path:
        text = "".join(f"{csv_line(row)}\r\n" for row in rows)
        # Without the byte order mark, Excel would garble accents.
        return self.write(inner, text.encode("utf-8-sig", "backslashreplace"))

    def _scores(self, moved: Mapping[Path, Path]) -> Iterator[tuple[object, ...]]:
        yield "picture", "line", "name", "score"
        for sample in self._samples:
            picture = moved[sample.file].relative_to(self.draft).as_posix()
            labels = (label for label in sample.labels if label.role is Role.IS)
            for line, label in enumerate(labels, start=1):
                yield picture, line, label.name, round(label.score, 4)

    def note_in(self, database: Database) -> None:
        """A memory that cannot be written to can still be exported."""
        try:
            keep_export(database, self._id, self._names, map(self._noted, self._samples))
        except StoreError as error:
            log.warning("Changes to this export cannot be imported as corrections. %s", error)

    def _noted(self, sample: Sample) -> ExportedPicture:
        written = (Role.IS,) if self._is_yolo else (Role.IS, Role.IGNORE)
        shares = 1 / sample.size[0], 1 / sample.size[1]
        labels = [
            ExportedLabel(self._names.index(one.name), one.box.scaled(*shares), one.role != Role.IS)
            for one in sample.labels
            if one.role in written
        ]
        name = sample.file.name
        return ExportedPicture(name, sample.origin, labels, self._thumbnails[name])

    def final(self, file: Path) -> Path:
        """Where a file of the draft will be."""
        return self._folder / file.relative_to(self.draft)

    def _new(self, inner: Path) -> Path:
        path = self.draft / inner
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def _coco(names: Sequence[str], samples: Sequence[Sample]) -> dict[str, object]:
    """Ids count from 1, since CVAT takes a category 0 for the background."""
    numbers = {name: number for number, name in enumerate(names, start=1)}
    images = []
    annotations: list[dict[str, object]] = []
    counter_examples: list[dict[str, object]] = []
    for image, sample in enumerate(samples, start=1):
        width, height = sample.size
        entry = {"id": image, "file_name": sample.file.name, "width": width, "height": height}
        images.append({**entry, **sample.details})
        for label in sample.labels:
            box = label.box
            section = counter_examples if label.role is Role.IS_NOT else annotations
            section.append(
                {
                    "id": len(section) + 1,
                    "image_id": image,
                    "category_id": numbers[label.name],
                    "bbox": [round(value, 2) for value in (box.x0, box.y0, box.width, box.height)],
                    "area": round(label.area or box.area, 2),
                    "segmentation": label.segmentation,
                    "iscrowd": int(label.role is Role.IGNORE),
                    "score": round(label.score, 4),
                }
            )
    return {
        "info": OUR_INFO,
        "licenses": [],
        "categories": [
            {"id": n, "name": name, "supercategory": "none"} for name, n in numbers.items()
        ],
        "images": images,
        "annotations": annotations,
        **({COUNTER_EXAMPLES: counter_examples} if counter_examples else {}),
    }


def _yolo_rows(names: Sequence[str], sample: Sample) -> str:
    rows = []
    for label in (label for label in sample.labels if label.role is Role.IS):
        box = label.box.scaled(1 / sample.size[0], 1 / sample.size[1])
        values = " ".join(f"{value:.6f}" for value in (*box.centre, box.width, box.height))
        rows.append(f"{names.index(label.name)} {values}\n")
    return "".join(rows)


def _data_yaml(names: Sequence[str], parts: Sequence[str]) -> str:
    """With no ``path``, trainers start from this file's folder, so the data set can be moved."""
    train, val = (Path(part, "images").as_posix() for part in (parts[0], parts[-1]))
    document = {"train": train, "val": val, "nc": len(names), "names": list(names)}
    return yaml.safe_dump(document, sort_keys=False)
