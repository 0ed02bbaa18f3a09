"""Itti-Koch saliency on pop-out displays, its blobs, and the fitting of their boxes."""

import cv2
import numpy as np
import pytest

from showtell import Box
from showtell.vision.enclosure import fitted_boxes
from showtell.vision.saliency import blobs_in, conspicuities, normalise, saliency_map, salient_blobs

ODD = 400, 160


def display(usual, odd):
    """Rows of bars, each given as a colour and whether it stands upright. One differs."""
    pixels = np.full((480, 640, 3), 100, np.uint8)
    for x in range(80, 640, 80):
        for y in range(80, 480, 80):
            colour, upright = odd if (x, y) == ODD else usual
            across, down = (6, 24) if upright else (24, 6)
            pixels[y - down : y + down, x - across : x + across] = colour
    return pixels


@pytest.mark.parametrize(
    ("channel", "usual", "odd"),
    [
        ("intensity", ((140, 140, 140), True), ((255, 255, 255), True)),
        ("colour", ((160, 160, 160), True), ((250, 115, 115), True)),
        ("colour", ((160, 160, 160), True), ((115, 115, 250), True)),
        ("orientation", ((220, 220, 220), True), ((220, 220, 220), False)),
    ],
)
def test_odd_one_out_is_the_most_salient(channel, usual, odd):
    pixels = display(usual, odd)
    for saliency in conspicuities(pixels)[channel], saliency_map(pixels):
        y, x = np.unravel_index(saliency.argmax(), saliency.shape)
        assert (4 * x, 4 * y) == pytest.approx(ODD, abs=28)


@pytest.mark.parametrize(
    ("others", "top"), [((), 1), ((2,), 0.5625), ((2, 6), 0.25), ((7,), 1 / 64)]
)
def test_normalising_multiplies_by_the_squared_lead_over_the_other_peaks(others, top):
    feature = np.zeros((3, 12), np.float32)
    feature[1, 1 : 2 + 3 * len(others) : 3] = 8, *others
    assert normalise(feature).max() == top


def test_faint_blob_beside_a_strong_one_gets_its_own_box_in_the_pictures_pixels():
    saliency = np.zeros((30, 40), np.float32)
    saliency[5:10, 4:12], saliency[20:26, 30:34], saliency[2:5, 30:34] = 1, 0.25, 0.1
    blobs = blobs_in(saliency, 400, 300)
    assert [(blob.box, blob.strength) for blob in blobs] == [
        (Box(40, 50, 120, 100), 1),
        (Box(300, 200, 340, 260), 0.25),
    ]


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (480, 640)])
def test_sensor_noise_on_a_blank_wall_has_no_blobs(shape):
    assert salient_blobs(np.random.default_rng(0).integers(125, 131, (*shape, 3), np.uint8)) == []


@pytest.mark.parametrize("rough", [Box(110, 80, 200, 130), Box(90, 60, 215, 185)])
def test_box_that_is_too_small_or_too_large_is_fitted_to_the_thing(rough):
    pixels = np.linspace(40, 90, 320, dtype=np.uint8)[None, :, None].repeat(240, 0).repeat(3, 2)
    cv2.ellipse(pixels, (155, 115), (45, 35), 0, 0, 360, (200, 160, 20), -1)
    assert fitted_boxes(pixels, [rough])[0].iou(Box(110, 80, 201, 151)) > 0.85


def test_box_on_a_blank_wall_stays_as_it_is():
    box = Box(0, 10, 30, 40)
    assert fitted_boxes(np.full((60, 80, 3), 90, np.uint8), [box]) == [box]
