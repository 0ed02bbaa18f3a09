"""How answers shift log odds, whatever the engine."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from showtell.engines.shifts import Shifts

VARIANCE = 2.5**2


def level(*answers):
    """The shift and its spread, where all regions share one."""
    odds, is_yes = np.array(answers, float).reshape(-1, 2).T
    shifts = Shifts(np.full((len(odds),) * 2, VARIANCE), odds, is_yes > 0)
    shared = np.full((1, len(odds)), VARIANCE)
    return shifts.mean(shared)[0], shifts.spread(shared, VARIANCE)[0]


@given(st.lists(st.tuples(st.floats(-40, 40), st.booleans()), max_size=12))
def test_last_answer_moves_the_level_its_own_way_and_leaves_it_no_less_known(answers):
    (before, unsure), (after, surer) = level(*answers[:-1]), level(*answers)
    assert np.isfinite(after) and 1 <= surer <= unsure + 1e-9
    if answers:
        assert (after - before) * (1 if answers[-1][1] else -1) >= -1e-9


def test_threshold_comes_to_lie_between_the_noes_and_the_yeses():
    shift, _ = level((0, False), (2, False), (4.5, True), (3, False), (4, True))
    assert 2.5 < -shift < 4


def test_one_slip_among_ten_answers_moves_the_level_little():
    true = [(odds, odds > 0) for odds in (-0.5, 0.5, -1, 1, -1.5, 1.5, -2, 2, 3)]
    assert abs(level(*true, (5, False))[0] - level(*true)[0]) < 0.1
