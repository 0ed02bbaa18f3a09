"""Each equation of Zhang, Filliat and Wu (2012), against a case worked by hand."""

import itertools
import math

import numpy as np
import pytest
from scipy import sparse

from showtell.core.job import SILENT
from showtell.engines.words.bayes import BayesVoter, frequencies
from showtell.engines.words.examples import WordExamples
from showtell.engines.words.features import embed
from showtell.engines.words.hybrid import confidence, saliency
from showtell.engines.words.pairs import LEAVES, Phrase, kind_of, words_of
from showtell.engines.words.settings import Sampling, WordSettings
from showtell.engines.words.stumps import Booster, Stump, best_stump
from showtell.engines.words.vocabulary import Vocabulary


def phrase(words, *pairs):
    return Phrase(np.array(words), np.array(pairs, int).reshape(-1, 2), branches=4)


def distance(shape_step=0, hues=(0, 0), saturation=255, values=(255, 255)):
    a = [100] * 64 + [hues[0], saturation, values[0]]
    b = [100 + shape_step] * 64 + [hues[1], saturation, values[1]]
    vectors = embed(np.array([a, b], np.uint8), Sampling.SUPERPIXELS, WordSettings())
    return np.linalg.norm(np.subtract(*vectors))


def test_equation_1_weighs_shape_and_hue():
    # sqrt(0.87 * 64 * 10² / 64 + 0.13 * 8²) / 256 = sqrt(95.32) / 256
    assert distance(shape_step=10, hues=(40, 48)) == pytest.approx(0.038137, rel=1e-3)
    assert distance(shape_step=10) == pytest.approx(math.sqrt(87) / 256)


def test_equation_1_knows_that_hue_is_a_circle_and_that_grey_has_none():
    assert distance(hues=(252, 4)) == pytest.approx(math.sqrt(0.13) * 8 / 256, rel=2e-3)
    assert distance(hues=(0, 128), saturation=0) == 0
    assert distance(saturation=0, values=(0, 255)) == pytest.approx(
        distance(hues=(0, 128)), rel=0.01
    )


def test_equation_2_is_the_mean_number_of_partners_of_a_word():
    views = [phrase([1, 2, 3], (0, 1), (1, 2)), phrase([1, 2], (0, 1))]
    # P(2|1) = 1;  P(1|2) = 1 and P(3|2) = 1/2;  P(2|3) = 1;  over S = 3 words.
    assert saliency(views) == pytest.approx(3.5 / 3)
    assert saliency([phrase([])]) == 0


def test_the_matrix_c_holds_each_pairs_share_whichever_word_comes_first():
    keys, shares = frequencies(
        [phrase([7, 9, 7, 2], (0, 1), (1, 2), (2, 3)), phrase([9, 7], (0, 1))]
    )
    leaves = kind_of(keys) == LEAVES
    assert np.transpose(words_of(keys[leaves])).tolist() == [[2, 7], [7, 9]]
    assert shares[leaves].tolist() == [0.25, 0.75]


def test_equation_3_votes_for_the_object_under_which_the_pairs_are_likeliest():
    tree = Vocabulary(np.zeros((5, 4, 1)))  # 16 words with 4 parents
    examples = [
        WordExamples([phrase([0, 4], (0, 1))], [], [], []),
        WordExamples([phrase([0, 8], (0, 1))], [], [phrase([4, 12], (0, 1))], []),
    ]
    model = BayesVoter.learn(examples, tree, WordSettings(), SILENT)
    votes = BayesVoter(model, WordSettings()).votes(phrase([0, 4], (0, 1)))
    # Each vote is log(1 + 0.3 P(w|L) / P(w)), and P(w) is chance plus what the rooms show.
    pair, parents = math.log1p(0.3 / (2 / 16**2)), math.log1p(0.3 / (2 / 4**2))
    word_0 = math.log1p(0.3 * 0.5 / (1 / 16))
    word_4 = math.log1p(0.3 * 0.5 / (1 / 16 + 0.5 / 2))  # half of another object's room
    expected = np.array([[pair + parents + word_4, 0], [pair + parents + word_0, word_0]]) / 3
    assert votes == pytest.approx(expected)


@pytest.mark.parametrize(
    ("votes", "expected"), [([1, 6, 3], 0.3), ([4, 4, 2], 0), ([5], 1), ([0, 0], 0)]
)
def test_equation_4_is_the_winners_lead(votes, expected):
    assert confidence(np.array(votes, float)) == pytest.approx(expected)


def test_equation_7_answers_a_or_b_for_sharers_and_k_for_the_rest():
    stump = Stump(0, np.array([True, False, True]), 0.8, -0.6, np.array([0.1, -0.2, 0.3]))
    assert stump.answers(passed=True).tolist() == [0.8, -0.2, 0.8]
    assert stump.answers(passed=False).tolist() == [-0.6, -0.2, -0.6]


# Four examples: one each of classes 0, 1 and 2, and one of none. The first two pass the test.
LABELS = np.array([[1, -1, -1], [-1, 1, -1], [-1, -1, 1], [-1, -1, -1]])
PASSES = np.array([[1.0, 1, 0, 0]])


def weights_by_sign(labels, weights):
    return np.stack([weights * (labels > 0), weights * (labels < 0)], axis=1)


def test_equation_6_is_least_for_the_stump_that_two_classes_share():
    split = weights_by_sign(LABELS, np.ones((4, 3)))
    stump, cost = best_stump(np.tensordot(PASSES, split, 1), split.sum(axis=0), np.array([0]))
    assert stump.sharing.tolist() == [True, True, False]
    assert (stump.above, stump.below, stump.constants[2]) == (0, -1, -0.5)
    # Classes 0 and 1 are each off by 1 twice. Class 2 is off by 1.5 once and by 0.5 three times.
    assert cost == pytest.approx(2 + 2 + 2.25 + 0.75)


def test_equations_5_and_8_add_the_stump_and_reweigh_the_examples():
    booster = Booster(sparse.csr_array(PASSES), LABELS, np.ones((4, 3)))
    booster.add_best_of(np.array([0]))
    assert booster.bias.tolist() == [-1, -1, -0.5]
    assert (booster.bias + booster.steps[0]).tolist() == [0, 0, -0.5]
    exponents = [[0, 0, -0.5], [0, 0, -0.5], [-1, -1, 0.5], [-1, -1, -0.5]]
    assert booster.weights == pytest.approx(np.exp(exponents))


def test_many_rounds_keep_the_weights_of_equation_6_and_learn_every_class():
    random = np.random.default_rng(0)
    classes = random.integers(0, 4, 300)
    labels = np.where(classes[:, None] == np.arange(4), 1, -1)
    marks = np.array(list(itertools.product([0.03, 0.8], repeat=4)) * 3)
    passes = (random.random((48, 300)) < marks[:, classes]).astype(float)
    booster = Booster(sparse.csr_array(passes), labels, np.ones((300, 4)))
    stumps = [booster.add_best_of(np.arange(48)) for _ in range(60)]
    strong = sum(
        np.where(passes[s.test][:, None], s.answers(True), s.answers(False)) for s in stumps
    )
    assert strong == pytest.approx(
        booster.bias + sum(np.outer(passes[test], step) for test, step in booster.steps.items())
    )
    assert booster.weights == pytest.approx(np.exp(-labels * strong))
    assert (strong.argmax(axis=1) == classes).all()
    assert any(stump.sharing.sum() > 1 for stump in stumps)
