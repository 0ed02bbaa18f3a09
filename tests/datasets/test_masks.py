import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from pycocotools import mask as reference

from showtell.core.evidence import Role
from showtell.datasets.coco import read_coco
from showtell.datasets.masks import Outline, run_lengths
from testbed.clips import card, write_photo
from tests.datasets.test_coco import document, json_values, read, write

TRIANGLE = [[10, 20, 40, 20, 10, 35]]


@pytest.fixture
def folder(tmp_path):
    return write_photo(tmp_path / "set/a.png", card()).parent


def iou(one, other):
    return (one & other).sum() / (one | other).sum()


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=40)))
def test_run_lengths_agree_with_pycocotools_both_ways(mask):
    compressed = reference.encode(np.asfortranarray(mask, np.uint8))
    assert reference.frPyObjects(run_lengths(mask), *mask.shape) == compressed
    for runs in run_lengths(mask), {**compressed, "counts": compressed["counts"].decode()}:
        assert np.array_equal(Outline(runs).mask(*mask.shape[::-1]), mask)


@pytest.mark.parametrize("scale", [1, 2])
def test_polygon_becomes_the_mask_that_pycocotools_draws(folder, scale):
    polygon = [[value * scale for value in TRIANGLE[0]]]
    labels = document(
        {"width": 96 * scale, "height": 64 * scale}, {"bbox": [], "segmentation": polygon}
    )
    wanted = np.zeros((64, 96), bool)
    wanted[20:35, 10:40] = np.add.outer(2 * np.arange(15) + 1, np.arange(30) + 0.5) < 30
    assert reference.area(reference.frPyObjects(TRIANGLE, 64, 96))[0] == wanted.sum()
    assert iou(read(folder, labels)[0].views[0].mask, wanted) > 0.95


def test_mask_on_a_photo_stored_sideways_is_turned_with_its_box(folder):
    stored = np.zeros((96, 64, 3), np.uint8)
    stored[70:90, 5:10] = stored[85:90, 5:15] = 255
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(stored).save(folder / "a.png", exif=exif)
    annotation = {"bbox": [5, 70, 10, 20], "segmentation": run_lengths(stored[..., 0] > 0)}
    [shot] = read(folder, document({"width": 64, "height": 96}, annotation))
    assert np.array_equal(shot.views[0].mask, shot.frame.pixels[..., 0] > 0)


@pytest.mark.parametrize(
    ("others", "attributes", "role"),
    [(0, {}, Role.IS), (1, {"attributes": {"occluded": False}}, Role.IS), (1, {}, Role.IGNORE)],
    ids=["alone", "cvat", "the rest of a crowd"],
)
def test_painted_mask_is_learned_though_it_is_called_a_crowd(folder, others, attributes, role):
    mask = np.zeros((64, 96), bool)
    mask[20:35, 10:20] = mask[30:35, 10:40] = True
    labels = document(annotation={"segmentation": run_lengths(mask), "iscrowd": 1} | attributes)
    labels["annotations"] += document()["annotations"] * others
    view = read(folder, labels)[0].views[0]
    assert view.role is role and np.array_equal(view.mask, mask)


def test_box_written_as_a_polygon_is_no_mask(folder, caplog):
    labels = document(annotation={"segmentation": [[10, 20, 40, 20, 40, 35, 10, 35]]})
    assert read(folder, labels)[0].views[0].mask is None
    assert not caplog.text


@pytest.mark.parametrize(
    "segmentation",
    [
        [[60, 40, 90, 40, 60, 60]],
        [[1, 2, 3]],
        {"size": [64, 96], "counts": [5, 5]},
        {"size": [10**9, 10**9], "counts": [0, 10**18]},
        {"size": [64, 96], "counts": "o" * 100_000},
    ],
    ids=["elsewhere", "odd", "short", "vast", "endless count"],
)
def test_faulty_outline_leaves_the_box_and_a_warning(folder, caplog, segmentation):
    [view] = read(folder, document(annotation={"segmentation": segmentation}))[0].views
    assert (view.box, view.mask) == ((10, 20, 40, 35), None)
    assert "only the box" in caplog.text


numbers = st.lists(st.floats() | st.integers(-5, 200), max_size=8)
runs = st.fixed_dictionaries(
    {"size": st.just([2, 3]) | json_values, "counts": numbers | st.text("0123OPo~", max_size=6)}
)


@given(json_values | st.lists(numbers, max_size=2) | runs)
def test_any_segmentation_gives_a_mask_of_the_pictures_size_or_none(tmp_path_factory, value):
    folder = write_photo(tmp_path_factory.getbasetemp() / "outlines/a.png", card()).parent
    [shot] = read_coco(write(folder, document(annotation={"segmentation": value}))).shots()
    assert shot.views[0].mask is None or shot.views[0].mask.shape == (64, 96)
