"""Reading COCO's object detection format, as labelling tools really write it."""

from __future__ import annotations

import json
import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

from showtell.core.box import Box
from showtell.core.errors import InputError
from showtell.core.evidence import Role, View
from showtell.core.frame import Unreadable
from showtell.datasets.label_files import (
    PictureLocator,
    explained,
    label_text,
    numbers,
    quoted,
    trimmed,
)
from showtell.datasets.labels import LabelledPicture, Labels, fitted_labels, fitted_truth
from showtell.datasets.listings import (
    Listing,
    Mark,
    are_fractions,
    marked_pictures,
    round_tilted,
    where_missing,
    with_pictures,
)
from showtell.datasets.masks import Outline, round_corners
from showtell.sources.files import is_shown_in, require_file

log = logging.getLogger(__name__)

COUNTER_EXAMPLES = "counter_examples"
"""Our own list, beside ``annotations`` and like it, of what corrections say a region is not."""

OUR_INFO = {"description": "Exported by showtell"}
"""A file with this ``info`` means its names to the letter, and its crowds as ignored regions."""

_Entry: TypeAlias = dict[str, Any]
_CROWD_FLAGS = {"0": False, "false": False, "none": False, "1": True, "true": True}


def read_coco(path: Path, with_empty: bool = False) -> Labels:
    """The boxes and masks of a COCO file, or of a folder's one file, or of each of its splits.

    The whole file and every picture's header are checked first. Pictures and categories without
    boxes are left out, unless `with_empty`.

    Raises:
        InputError: naming the entry or picture at fault.
    """
    files = _label_files(Path(path), splits=True)
    pictures: list[LabelledPicture] = []
    classes: set[str] = set()
    for file in files:
        with explained(file):
            document = _parse(file)
            images = _by_id(document, "images")
            marks = _marks_by_image(document, images)
            boxed = {key: image for key, image in images.items() if with_empty or key in marks}
            pictures += marked_pictures(PictureLocator(file), _listings(boxed, marks), with_empty)
            classes |= {str(category.get("name")) for category in document["categories"]}
    source = path if files[1:] else files[0]
    with explained(source):
        return fitted_labels(str(source), pictures, with_empty, classes)


def read_coco_truth(path: Path) -> Labels:
    """As `read_coco`, to test on: pictures without boxes stay, since nothing should be found there.

    A picture that is missing or does not fit its boxes is listed as `unreadable`, not refused.
    """
    [path] = _label_files(Path(path), splits=False)
    try:
        document = _parse(path)
        if not (images := _by_id(document, "images")):
            raise InputError('its "images" list is empty.')
        locator = PictureLocator(path)
        listings = _listings(images, _marks_by_image(document, images))
        pictures, missing = with_pictures(locator, listings)
    except InputError as error:
        raise InputError(f"Could not read {path}: {error}") from None
    lost = [Unreadable(name, f"Cannot find {where_missing([name], locator)}") for name in missing]
    return fitted_truth(str(path), pictures, lost)


def json_files(folder: Path) -> list[Path]:
    """Those in the folder itself, or else those one level down."""
    for pattern in ("*.[jJ][sS][oO][nN]", "*/*.[jJ][sS][oO][nN]"):
        if files := sorted(path for path in folder.glob(pattern) if is_shown_in(folder, path)):
            return files
    return []


def _label_files(path: Path, *, splits: bool) -> list[Path]:
    files = json_files(path) if path.is_dir() else [path]
    if not files:
        raise InputError(f"The folder {path} holds no COCO file. Its name would end in .json.")
    # A split data set has a file of one and the same name in train/, valid/ and test/.
    if len({file.name for file in files} if splits else files) > 1:
        some = ", ".join(str(file.relative_to(path)) for file in files[:3])
        raise InputError(
            f"The folder {path} holds {len(files)} JSON files, such as {some}. "
            "Give the one with the boxes."
        )
    for file in files:
        require_file(file)
    return files


def _parse(path: Path) -> _Entry:
    try:
        document = json.loads(label_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid JSON ({error}). Export it again as COCO.") from None
    if isinstance(document, dict):
        document.setdefault(COUNTER_EXAMPLES, [])
    for key in ("images", "annotations", "categories", COUNTER_EXAMPLES):
        if not isinstance(document, dict) or not isinstance(document.get(key), list):
            raise InputError(f'it has no "{key}" list. Export the labels in COCO format.')
        for place, entry in enumerate(document[key]):
            if not isinstance(entry, dict):
                raise InputError(f"{key}[{place}] is {quoted(entry)}, not an object.")
    return dict(document)


def _by_id(document: _Entry, section: str) -> dict[str, _Entry]:
    entries: dict[str, _Entry] = {}
    for place, entry in enumerate(document[section]):
        if entry.get("id") is None:
            raise InputError(f'{section}[{place}] has no "id".')
        if entries.setdefault(_key(entry["id"]), entry) != entry:
            raise InputError(f"two {section} have the id {quoted(entry['id'])}.")
    return entries


def _key(identifier: object) -> str:
    """Ids are keys, never positions, and 7, 7.0 and "7" are the same one."""
    is_whole = isinstance(identifier, float) and identifier.is_integer()
    return f"{identifier:.0f}" if is_whole else str(identifier)


def _marks_by_image(document: _Entry, images: dict[str, _Entry]) -> dict[str, list[Mark]]:
    categories = _by_id(document, "categories")
    names = trimmed(str(category.get("name")) for category in categories.values())
    is_ours = document.get("info") == OUR_INFO
    singled_out = {_place(one) for one in document["annotations"] if _is_crowd(one) is False}
    marks = defaultdict(list)
    without_box = 0
    entries = (
        (f"{section}[{place}]", annotation, role)
        for section, role in (("annotations", Role.IS), (COUNTER_EXAMPLES, Role.IS_NOT))
        for place, annotation in enumerate(document[section])
    )
    for where, annotation, role in entries:
        for key, known in (("image_id", images), ("category_id", categories)):
            if _key(annotation.get(key)) not in known:
                raise InputError(
                    f"{where} has the {key} {quoted(annotation.get(key))}, which is not listed."
                )
        name = categories[_key(annotation["category_id"])].get("name")
        if not isinstance(name, str | int) or not str(name).strip():
            raise InputError(f"the category {quoted(annotation['category_id'])} has no name.")
        if (is_crowd := _is_crowd(annotation)) is None:
            raise InputError(f"{where} has iscrowd {quoted(annotation['iscrowd'])}, not 0 or 1.")
        if (box := _box(annotation, where)) is None:
            without_box += 1
            continue
        shape = annotation.get("segmentation")
        if is_crowd and shape and isinstance(shape, dict) and not is_ours:
            # CVAT, which also writes attributes, calls every painted mask a crowd. A real crowd is
            # what is left of a kind once some have been outlined one by one.
            is_crowd = "attributes" not in annotation and _place(annotation) in singled_out
        name = str(name) if is_ours else names[str(name)]
        view = View(box, role=Role.IGNORE if is_crowd else role, name=name)
        marks[_key(annotation["image_id"])].append(Mark(view, Outline(shape) if shape else None))

    if are_fractions(view for found in marks.values() for view, _ in found):
        raise InputError("its boxes are fractions of the picture. COCO gives them in pixels.")
    if without_box:
        log.warning("Annotations left out for having no box or outline: %d.", without_box)
    return marks


def _is_crowd(annotation: _Entry) -> bool | None:
    return _CROWD_FLAGS.get(_key(annotation.get("iscrowd")).lower())


def _place(annotation: _Entry) -> tuple[str, str]:
    return _key(annotation.get("image_id")), _key(annotation.get("category_id"))


def _box(annotation: _Entry, where: str) -> Box | None:
    bbox = annotation.get("bbox")
    if bbox is None or bbox == []:
        return _round_outline(annotation.get("segmentation"), where)
    if not isinstance(bbox, list) or len(bbox) != 4:
        raise InputError(f"{where} has the bbox {quoted(bbox)}, not [x, y, width, height].")
    x, y, width, height = numbers(bbox, f"the bbox of {where}")
    attributes = annotation.get("attributes")
    degrees = attributes.get("rotation") if isinstance(attributes, dict) else None
    [angle] = numbers([degrees or 0], f"the rotation of {where}")
    return round_tilted(Box(x, y, x + width, y + height), angle)


def _round_outline(polygons: object, where: str) -> Box | None:
    if not isinstance(polygons, list):
        return None
    values = (value for polygon in polygons if isinstance(polygon, list) for value in polygon)
    corners = numbers(values, f"the segmentation of {where}")
    return round_corners(corners) if corners[1:] else None


def _listings(images: dict[str, _Entry], marks: dict[str, list[Mark]]) -> Iterator[Listing]:
    for key, image in images.items():
        name = image.get("file_name")
        if not isinstance(name, str) or not name:
            raise InputError(f"the image {quoted(image['id'])} has no file_name.")
        yield Listing(name, (image.get("width"), image.get("height")), marks.get(key, ()))
