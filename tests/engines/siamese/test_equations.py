"""The 2017 paper's network, loss, pairs and augmentations, against cases worked by hand."""

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from torch import nn

from showtell import Box, CancelledError
from showtell.core.job import SILENT, Job
from showtell.engines.siamese.augmentation import Warp
from showtell.engines.siamese.crops import PATCH, RIM, Cutter, without_rims
from showtell.engines.siamese.network import AT_ONCE, embed, is_network, untrained
from showtell.engines.siamese.pairs import Examples, draw_batch
from showtell.engines.siamese.scoring import Looks
from showtell.engines.siamese.settings import SiameseSettings
from showtell.engines.siamese.training import contrastive_loss, forward, train, trainable

SETTINGS = SiameseSettings()


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (*shape, 3), np.uint8)


@pytest.mark.parametrize(
    ("distance", "same", "loss", "slope"),
    [
        (0.0, True, 0.0, 0.0),
        (3.0, True, 4.5, 3.0),
        (0.0, False, 2.0, -2.0),
        (1.5, False, 0.125, -0.5),
        (2.5, False, 0.0, 0.0),
    ],
)
def test_equation_1_pulls_the_same_together_and_pushes_others_to_the_margin(
    distance, same, loss, slope
):
    distance = torch.tensor(distance, requires_grad=True)
    term = contrastive_loss(distance, torch.tensor(same), margin=2.0)
    term.backward()
    assert (term.item(), distance.grad.item()) == (loss, slope)


def test_arrays_give_what_the_papers_network_gives_in_pytorch():
    layers = [
        layer
        for inputs, outputs in ((3, 10), (10, 20), (20, 30))
        for layer in (nn.Conv2d(inputs, outputs, 3), nn.ReLU(), nn.MaxPool2d(2))
    ]
    reference = nn.Sequential(*layers, nn.Flatten(), nn.Linear(120, 20))
    random = np.random.default_rng(0)
    arrays = {
        name: random.normal(0, 0.2, weight.shape).astype(np.float32)
        for name, weight in zip(untrained(0), reference.parameters(), strict=True)
    }
    reference.load_state_dict(
        dict(zip(reference.state_dict(), map(torch.tensor, arrays.values()), strict=True))
    )
    crops = noise(AT_ONCE + 3, 32, 32)
    expected = reference(torch.tensor(crops).permute(0, 3, 1, 2) / 127.5 - 1).detach().numpy()

    assert is_network(arrays)
    assert sum(array.size for array in arrays.values()) == 280 + 1820 + 5430 + 2420
    np.testing.assert_allclose(embed(arrays, crops), expected, atol=1e-3)
    np.testing.assert_allclose(forward(trainable(arrays), crops).detach(), expected, atol=1e-3)


def test_network_of_another_shape_is_not_run():
    assert not is_network({})
    assert not is_network(untrained(0) | {"dense.bias": np.zeros(21, np.float32)})


@pytest.mark.parametrize(
    ("warp", "lands"),
    [
        (Warp(), (8, -4)),
        (Warp(rotation=np.pi / 2), (-4, -8)),
        (Warp(across=0.125), (12, -4)),
        (Warp(down=0.125), (8, 0)),
        (Warp(shear=0.5), (10, -4)),
        (Warp(zoom=1.5), (12, -6)),
        (Warp(flip=True), (-8, -4)),
    ],
)
def test_each_of_the_six_augmentations_moves_a_dot_as_it_should(warp, lands):
    """The dot starts 8 right of the middle and 4 above it."""
    patch, middle = np.zeros((PATCH, PATCH, 3), np.uint8), PATCH // 2
    patch[middle - 5 : middle - 3, middle + 7 : middle + 9] = 255
    weights = warp.crop(patch)[..., 0]
    down, across = (np.average(axis - 15.5, weights=weights) for axis in np.mgrid[:32, :32])
    assert (across, down) == pytest.approx(lands, abs=0.1)


def test_training_draws_all_six_augmentations():
    random = np.random.default_rng(0)
    draws = np.array([Warp.drawn(random, SETTINGS) for _ in range(20)], float)
    assert (draws.std(axis=0) > 0.02).all()


@pytest.mark.parametrize("box", [Box(100, 60, 140, 100), Box(40, 100, 340, 220)])
def test_box_of_any_size_and_shape_fills_the_middle_of_its_crop(box):
    pixels = np.zeros((300, 400, 3), np.uint8)
    pixels[box.y0 : box.y1, box.x0 : box.x1] = 255
    cutter = Cutter(pixels, SETTINGS.context)
    crop = cutter.crops([box])[0]
    assert crop.mean() / 255 == pytest.approx(SETTINGS.context**-2, abs=0.03)
    assert np.abs(crop.astype(int) - crop[::-1, ::-1]).mean() < 3
    np.testing.assert_allclose(cutter.patches([box])[0, RIM:-RIM, RIM:-RIM], crop, atol=8)


@pytest.mark.parametrize("wall", [30, 150], ids=["darker", "as bright"])
def test_edges_tell_a_things_shape_whatever_the_wall_behind_it(wall):
    y, x = np.mgrid[:32, :32] - 15.5
    disc, bar = np.hypot(x, y) < 13, np.abs(x - y) < 8
    crops = [
        np.where(shape[..., None], (240, 200, 10), grey)
        for shape, grey in ((disc, 220), (disc, wall), (bar, 220))
    ]
    taught, same, other = Looks.of(np.array(crops, np.uint8), SETTINGS.softening).edges
    assert taught @ same > 0.9
    assert taught @ other < 0.5


def test_pairs_are_positive_within_a_tubelet_and_negative_only_between_those_apart():
    groups = [np.full((5, PATCH, PATCH, 3), number, np.uint8) for number in range(3)]
    apart = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]], bool)
    batch = draw_batch(Examples.of(groups, apart), np.ones(0), np.random.default_rng(0), SETTINGS)
    owners = batch.patches[:, 0, 0, 0]
    same, different = (owners[np.argwhere(pairs)] for pairs in (batch.same, batch.different))
    assert {tuple(pair) for pair in same.tolist()} == {(0, 0), (1, 1), (2, 2)}
    assert {tuple(sorted(pair)) for pair in different.tolist()} == {(0, 1), (1, 2)}
    assert (len(same), len(different)) == (3 * 16 * 15 // 2, 2 * 16 * 16)


def stripes(upright, seed):
    """Patches in random colours, which say nothing about their group."""
    colours = noise(100, 2, seed=seed)
    patches = colours[:, None, np.arange(PATCH) // 4 % 2].repeat(PATCH, axis=1)
    return patches if upright else patches.swapaxes(1, 2)


@pytest.fixture(scope="module")
def examples():
    return Examples.of([stripes(True, 0), stripes(False, 1)])


def test_training_separates_unseen_patches_that_an_untrained_network_mixes(examples):
    def separation(network):
        one, other = (embed(network, without_rims(stripes(kind, 2))) for kind in (True, False))
        return cdist(one, other).mean() / cdist(one, one).mean()

    assert separation(untrained(0)) < 1.5
    assert separation(train(examples, 80, SETTINGS, SILENT)) > 3


def test_same_seed_gives_the_same_network_also_where_gradients_are_switched_off(examples):
    first, other = (train(examples, 2, SiameseSettings(seed=seed), SILENT) for seed in (0, 1))
    with torch.inference_mode():
        again = train(examples, 2, SiameseSettings(seed=0), SILENT)
    assert all(np.array_equal(first[name], again[name]) for name in first)
    assert not np.array_equal(first["dense.weight"], other["dense.weight"])


def test_training_reports_each_step_and_can_be_cancelled(examples):
    heard = []
    job = Job(lambda *report: heard.append(report), lambda: len(heard) == 3)
    with pytest.raises(CancelledError):
        train(examples, 50, SETTINGS, job)
    assert heard == [("Training the network", done, 50) for done in range(3)]
