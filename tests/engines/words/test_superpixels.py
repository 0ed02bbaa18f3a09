import cv2
import numpy as np
import pytest
from skimage import data

from showtell.engines.words.settings import WordSettings
from showtell.engines.words.superpixels import Superpixels


@pytest.mark.parametrize(
    "grey",
    [data.camera()[100:340, 100:420], np.full((240, 320), 77, np.uint8)],
    ids=["photo", "flat"],
)
def test_superpixels_are_about_a_step_wide_even_on_a_bare_wall(grey):
    pieces = Superpixels.of(grey, WordSettings.log_sigma)
    assert pieces.areas.sum() == grey.size
    assert pieces.areas.min() > 0
    assert 4 <= np.sqrt(pieces.areas.mean()) <= 8


def test_superpixels_do_not_straddle_an_edge():
    disc = cv2.circle(np.zeros((120, 160), np.uint8), (80, 60), 37, 1, -1)
    grey = (60 + 120 * disc + np.random.default_rng(0).normal(0, 3, disc.shape)).astype(np.uint8)
    pieces = Superpixels.of(grey, WordSettings.log_sigma)
    inside = pieces.means(disc)[:, 0] > 0.5
    assert (inside[pieces.labels] != disc).sum() < 0.02 * disc.sum()


def test_centres_and_neighbours_of_a_worked_case():
    pieces = Superpixels(np.array([[0, 0, 1, 2], [0, 0, 1, 2]]), np.array([4, 2, 2]))
    assert pieces.centres().tolist() == [[0.5, 0.5], [2, 0.5], [3, 0.5]]
    assert set(map(tuple, pieces.touching().tolist())) == {(0, 1), (1, 2)}
