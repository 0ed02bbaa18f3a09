"""Writing pictures and labels as a COCO or YOLO data set, into a folder of its own."""

from __future__ import annotations

import json
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

import yaml

from showtell.core.box import Box
from showtell.core.errors import InputError
from showtell.core.evidence import Role
from showtell.datasets.coco import COUNTER_EXAMPLES
from showtell.finding.destinations import require_writable

FORMATS = ("coco", "yolo")

_COCO_FILE = "_annotations.coco.json"
"""The name that Roboflow gives it, and that RF-DETR looks for."""
_LONGEST_STEM = 60


@dataclass(frozen=True)
class Label:
    """One region, in pixels of the picture as it is written.

    Attributes:
        segmentation: as COCO has it.
        area: of the mask, if there is one.
    """

    name: str
    box: Box
    role: Role = Role.IS
    segmentation: object = field(default_factory=list)
    area: float | None = None


@dataclass(frozen=True)
class Sample:
    """A written picture and its labels. `details` go into COCO's entry for the image."""

    file: Path
    size: tuple[int, int]
    labels: Sequence[Label]
    details: Mapping[str, object] = field(default_factory=dict)


@contextmanager
def new_data_set(folder: Path, format: str) -> Iterator[DataSet]:
    """Refuses a folder that holds anything. If the block fails, what it wrote is removed."""
    if format not in FORMATS:
        raise InputError(f'There is no format "{format}". Choose from: {", ".join(FORMATS)}.')
    require_writable(folder, folder)
    data_set = DataSet(folder, format)
    try:
        if folder.exists() and (entry := next(folder.iterdir(), None)):
            raise InputError(
                f"Cannot export to {folder}: it is not empty ({entry.name} is in it). "
                "Nothing was written. Give a new or empty folder."
            )
        yield data_set
    except BaseException as error:
        data_set.discard()
        if isinstance(error, OSError):
            raise InputError(
                f"Could not export to {folder}: {error.strerror}. Nothing was kept."
            ) from None
        raise


class DataSet:
    """Pictures are written as they come, and `finish` shares them out and labels them."""

    def __init__(self, folder: Path, format: str) -> None:
        self.folder, self._is_yolo = folder, format == "yolo"
        self._made: dict[Path, None] = {}
        self._stems: Counter[str] = Counter()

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
        return self.write(Path(f"{stem}{repeat}.jpg"), jpeg)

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
            self.write(Path("data.yaml"), _data_yaml(names, list(parts)).encode())
        return moved

    def discard(self) -> None:
        for path in reversed(self._made):
            with suppress(OSError):
                path.rmdir() if path.is_dir() else path.unlink()

    def _new(self, inner: Path) -> Path:
        path = self.folder / inner
        for folder in reversed(path.parents):
            if not os.path.isdir(folder):  # noqa: PTH112
                folder.mkdir()
                self._made[folder] = None
        self._made[path] = None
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
                }
            )
    return {
        "info": {"description": "Exported by showtell"},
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
    for label in sample.labels:
        box = label.box.scaled(1 / sample.size[0], 1 / sample.size[1])
        values = " ".join(f"{value:.6f}" for value in (*box.centre, box.width, box.height))
        rows.append(f"{names.index(label.name)} {values}\n")
    return "".join(rows)


def _data_yaml(names: Sequence[str], parts: Sequence[str]) -> str:
    """With no ``path``, trainers start from this file's folder, so the data set can be moved."""
    train, val = (Path(part, "images").as_posix() for part in (parts[0], parts[-1]))
    document = {"train": train, "val": val, "nc": len(names), "names": list(names)}
    return yaml.safe_dump(document, sort_keys=False)
