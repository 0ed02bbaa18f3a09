from functools import partial

import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree
from skimage import data

from showtell.engines.words import sift, surf
from showtell.engines.words.settings import WordSettings

describe = partial(surf.describe, sigma=WordSettings.descriptor_sigma)


@pytest.fixture(scope="module")
def photo():
    return cv2.resize(cv2.cvtColor(data.astronaut(), cv2.COLOR_RGB2GRAY), (320, 320), None, 0, 0, 3)


def surf_features(grey, most):
    points = surf.find_keypoints(grey, most)
    return points[:, :2], describe(grey, points, surf.orientations(grey, points))


def test_a_blob_is_found_at_its_centre_and_a_larger_one_at_a_larger_scale():
    y, x = np.indices((160, 200))
    blobs = [np.exp(-((x - 90.4) ** 2 + (y - 70) ** 2) / (2 * sigma**2)) for sigma in (3.5, 7)]
    small, large = (surf.find_keypoints((200 * blob).astype(np.uint8), 1)[0] for blob in blobs)
    assert small[:2] == pytest.approx([90.4, 70], abs=0.3)
    assert large[:2] == pytest.approx([90.4, 70], abs=0.5)
    assert large[2] / small[2] == pytest.approx(2, abs=0.3)


def test_keypoints_are_those_that_mahotas_finds(photo):
    reference = pytest.importorskip("mahotas.features.surf")
    theirs = reference.interest_points(photo, 3, 4, 1, max_points=100)
    ours = surf.find_keypoints(photo, 600)
    distance, nearest = KDTree(ours[:, :2]).query(theirs[:, 1::-1])
    same = distance < 2
    assert same.mean() > 0.8
    assert np.corrcoef(ours[nearest[same], 2], theirs[same, 2])[0, 1] > 0.9


def test_descriptors_and_orientations_are_those_that_mahotas_gives(photo):
    reference = pytest.importorskip("mahotas.features.surf")
    blobs = reference.interest_points(photo, 3, 4, 1, max_points=150)
    # At other scales mahotas's wavelets may be lopsided, and respond to a flat picture.
    blobs[:, 2] = np.rint(blobs[:, 2])
    theirs = reference.descriptors(photo, blobs)
    points = theirs[:, [1, 0, 2]].astype(np.float32)
    # mahotas turns the other way, starts from another axis, and lists -dy before -dx.
    angles = -theirs[:, 5]
    agree = np.cos(surf.orientations(photo, points) - (angles - np.pi / 2)) > 0.95
    assert agree.mean() > 0.75
    published = describe(photo, points, angles, sigma=3.3)
    ours = published.reshape(-1, 16, 4)[..., [1, 0, 3, 2]]
    cosines = (ours * [-1, -1, 1, 1]).reshape(-1, 64) @ theirs[:, 6:].T
    assert np.median(cosines.diagonal()) > 0.95
    assert (cosines.argmax(axis=1) == np.arange(len(points))).mean() > 0.85


@pytest.mark.parametrize("features", [surf_features, sift.find_and_describe])
@pytest.mark.parametrize(("degrees", "zoom"), [(20, 1), (45, 1), (90, 1), (0, 1.5), (160, 0.8)])
def test_features_are_found_and_matched_again_after_a_turn_or_zoom(photo, features, degrees, zoom):
    warp = cv2.getRotationMatrix2D((160, 160), degrees, zoom)
    places, descriptors = features(photo, 200)
    there, others = features(cv2.warpAffine(photo, warp, (320, 320)), 600)
    expected = places @ warp[:, :2].T + warp[:, 2]
    visible = (np.abs(expected - 160) < 140).all(axis=1)
    repeated = KDTree(there).query(expected[visible])[0] < 2.5
    match = there[(descriptors[visible] @ others.T).argmax(axis=1)]
    matched = np.linalg.norm(match - expected[visible], axis=1) < 2.5
    assert repeated.mean() > 0.55
    assert matched.mean() > 0.4


def test_a_ramp_points_uphill_and_has_slope_only_along_that_way():
    ramp = np.tile(np.arange(200, dtype=np.uint8)[:, None], (1, 200))
    point = np.array([[100, 100, 2]], np.float32)
    angle = surf.orientations(ramp, point)
    assert angle == pytest.approx([np.pi / 2])
    dx, dy, size_x, size_y = describe(ramp, point, angle).reshape(16, 4).T
    assert (dx > 0).all()
    assert dx == pytest.approx(size_x)
    assert np.abs([dy, size_y]).max() < 1e-5


def test_contrast_does_not_change_a_descriptor_and_no_border_point_is_dropped(photo):
    points = np.array([[0, 0, 3], [319, 150, 5], [160, 160, 2]], np.float32)
    bright, dim = describe(photo // 2 * 2, points), describe(photo // 2 + 60, points)
    assert np.linalg.norm(bright, axis=1) == pytest.approx([1, 1, 1], abs=1e-4)
    assert dim == pytest.approx(bright, abs=1e-4)


@pytest.mark.parametrize("features", [surf_features, sift.find_and_describe])
@pytest.mark.parametrize("shape", [(8, 8), (8, 900), (240, 320)])
def test_a_flat_picture_has_no_keypoints(features, shape):
    places, descriptors = features(np.full(shape, 90, np.uint8), 100)
    assert len(places) == len(descriptors) == 0
