"""t-SNE against its definition, and its plot in the report."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.special import rel_entr
from scipy.stats import entropy

from showtell import Memory
from showtell.evaluation.report import scatter
from showtell.evaluation.report.tsne import gradient, neighbour_odds, tsne
from testbed.colours import (
    BLUE,
    LEFT,
    RED,
    RIGHT,
    ColourDetector,
    mean_colour,
    picture,
    write_coco,
)
from testbed.memories import save, shot
from tests.evaluation.test_evaluate import Page

NASTY = "<script>alert(1)</script>"


@pytest.mark.parametrize("scale", [1e-4, 1, 1e4])
def test_every_point_heeds_as_many_neighbours_as_asked_at_any_scale(scale):
    odds = neighbour_odds(np.random.default_rng(0).normal(0, scale, (40, 5)), 7)
    np.testing.assert_allclose(np.exp(entropy(odds, axis=1)), 7, rtol=1e-4)
    assert not odds.diagonal().any()


def test_gradient_is_that_of_the_kullback_leibler_divergence():
    random = np.random.default_rng(0)
    joint, places = squareform(random.dirichlet(np.ones(15)) / 2), random.normal(size=(6, 2))

    def divergence(flat):
        closeness = squareform(1 / (1 + pdist(flat.reshape(-1, 2), "sqeuclidean")))
        return rel_entr(joint, closeness / closeness.sum()).sum()

    expected = approx_fprime(places.ravel(), divergence)
    np.testing.assert_allclose(gradient(joint, places).ravel(), expected, atol=1e-5)


@pytest.mark.parametrize("size", [3, 30])
def test_clusters_stay_clusters_and_land_in_the_same_place_every_time(size):
    labels = np.arange(4).repeat(size)
    features = np.eye(20)[labels] + np.random.default_rng(0).normal(0, 0.1, (len(labels), 20))
    places = tsne(features)
    nearest = cdist(places, places).argsort(axis=1)[:, 1:3]
    assert (labels[nearest] == labels[:, None]).all()
    np.testing.assert_array_equal(tsne(features), places)


def test_identical_boxes_get_finite_places():
    assert np.isfinite(tsne(np.ones((6, 20)))).all()


@pytest.fixture
def report(tmp_path, engine):
    """Evaluates six pictures, each of two things and a crowd. Gives the page and its tooltips."""
    save(tmp_path / "memory.db", [shot("mug", RED), shot(NASTY, BLUE, seed=1)])
    boxes = [("mug", LEFT, False), (NASTY, RIGHT, False), ("mug", RIGHT, True)]
    truth = write_coco(tmp_path / "test", [(picture(RED, BLUE), boxes)] * 6)

    def make():
        with Memory(tmp_path / "memory.db") as memory:
            memory.evaluate(truth, report=tmp_path / "report.html")
        page = Page(tmp_path / "report.html")
        return page, [text for text in page.texts if text.endswith(".png")]

    return make


class EmbeddingDetector(ColourDetector):
    embed = staticmethod(mean_colour)


@pytest.fixture
def embedding(monkeypatch):
    monkeypatch.setattr("testbed.colours.ColourDetector", EmbeddingDetector)


@pytest.mark.usefixtures("embedding")
def test_report_has_a_mark_for_each_true_box_and_names_stay_text(report):
    page, tooltips = report()
    assert tooltips == [f"{name}: {n}.png" for n in range(6) for name in ("mug", NASTY)]
    assert any(text.startswith("12 of 12 boxes are nearest") for text in page.texts)
    assert "script" not in page.tags


@pytest.mark.usefixtures("embedding")
def test_large_set_is_plotted_from_a_sample(report, monkeypatch):
    monkeypatch.setattr(scatter, "MOST_BOXES", 7)
    assert len(report()[1]) == 7


def test_engine_with_no_embedding_gets_no_plot(report):
    assert not any("t-SNE" in text for text in report()[0].texts)
