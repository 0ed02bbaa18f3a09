import numpy as np
import pytest

from showtell.engines.words.components import regions
from showtell.engines.words.encoder import tracked_features
from showtell.engines.words.graph import adjacency, nearest_pairs, two_depth_pairs
from showtell.engines.words.pairs import Phrase
from showtell.engines.words.settings import WordSettings
from showtell.engines.words.vocabulary import Vocabulary


def chain(count):
    return np.column_stack([np.arange(count - 1), np.arange(1, count)])


def as_set(pairs):
    return set(map(tuple, pairs.tolist()))


@pytest.mark.parametrize("size", [625, 1024, 3125])
def test_a_vocabulary_has_the_papers_size_and_near_vectors_share_a_word(size):
    vectors = np.random.default_rng(0).random((20_000, 3), np.float32)
    vocabulary = Vocabulary.grow(vectors, size)
    words = vocabulary.words(vectors)
    assert vocabulary.size == size
    assert words.min() >= 0
    assert words.max() < size
    assert len(np.unique(words)) > 0.95 * size
    assert (vocabulary.words(vectors + 1e-4) == words).mean() > 0.98


@pytest.mark.parametrize("count", [0, 1, 3, 40])
def test_a_vocabulary_grows_from_however_few_descriptors_and_keeps_them_apart(count):
    vectors = np.random.default_rng(0).random((count, 8), np.float32)
    assert len(np.unique(Vocabulary.grow(vectors, 1024).words(vectors))) == count


def test_keypoints_pair_with_their_nearest():
    places = np.array([[0, 0], [1, 0], [3, 0], [50, 0], [51, 0]])
    assert as_set(nearest_pairs(places, 1)) == {(0, 1), (1, 2), (3, 4)}
    assert as_set(nearest_pairs(places[:2], 6)) == {(0, 1)}


def test_superpixels_pair_with_neighbours_and_theirs():
    pairs = two_depth_pairs(adjacency(chain(4), 4))
    assert as_set(pairs) == {(0, 1), (1, 2), (2, 3), (0, 2), (1, 3)}


def test_tracking_keeps_the_biggest_component_of_the_pairs_seen_in_every_frame():
    def frame(*parents):
        return Phrase(4 * np.array(parents), chain(len(parents)), branches=4)

    track = [frame(1, 2, 3, 4, 5, 6, 7), frame(1, 2, 9, 7, 6, 5, 4), frame(1, 2, 3, 5, 6, 7)]
    kept = [np.flatnonzero(tracked_features(track[:k], 1)).tolist() for k in (1, 2, 3)]
    assert kept == [[0, 1, 2, 3, 4, 5, 6], [3, 4, 5, 6], [4, 5, 6]]
    assert not tracked_features([track[0], frame(8, 9)], 1).any()


def test_an_object_is_at_the_biggest_component_of_its_votes_and_a_stray_vote_is_nothing():
    votes = np.zeros((60, 2), np.float32)
    votes[5:15, 0] = votes[30:50, 0] = votes[22, 0] = 1
    components = regions(votes, chain(60), WordSettings())
    found = [np.flatnonzero(region.members).tolist() for region in components]
    assert found == [list(range(30, 50)), list(range(5, 15))]
