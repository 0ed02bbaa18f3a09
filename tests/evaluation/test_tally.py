"""The figures, against cases worked by hand and against the trials' own scoring."""

import importlib.util
import random
import sys
from collections import Counter
from pathlib import Path

import pytest

from showtell import Box, Counts, Detection
from showtell.core.evidence import Role, View
from showtell.evaluation.mistakes import match
from showtell.evaluation.tally import Tally

HERE, THERE = Box(0, 0, 10, 10), Box(50, 0, 60, 10)
MUG, CUP = View(HERE, name="mug"), View(THERE, name="cup")
CROWD = View(Box(0, 0, 100, 100), role=Role.IGNORE, name="mug")


def tallied(*pictures, threshold=0.5):
    tally = Tally(threshold)
    for views, found in pictures:
        detections = [Detection(*each) for each in found]
        tally.add(views, detections, match(views, detections))
    return tally


def total(tally):
    return sum(tally.objects().values(), Counts())


@pytest.mark.parametrize(
    ("views", "found", "counts", "causes"),
    [
        ([MUG], [("mug", 0.5, Box(0, 0, 10, 5))], (1, 0, 0), []),
        ([MUG], [("mug", 0.9, Box(0, 0, 10, 4.9))], (0, 1, 1), ["loose box"]),
        ([MUG], [("mug", 0.49, HERE)], (0, 0, 1), ["score too low"]),
        ([MUG], [("cup", 0.9, HERE)], (0, 1, 1), ["wrong name"]),
        ([MUG], [("cup", 0.4, HERE)], (0, 0, 1), ["missed"]),
        ([MUG], [("mug", 0.9, THERE)], (0, 1, 1), ["missed", "false find"]),
        ([MUG], [("mug", 0.6, HERE), ("mug", 0.9, HERE)], (1, 1, 0), ["false find"]),
        ([], [("mug", 0.9, HERE)], (0, 1, 0), ["false find"]),
        ([CROWD], [("mug", 0.9, HERE)], (0, 0, 0), []),
        ([CROWD], [("cup", 0.9, HERE)], (0, 1, 0), ["false find"]),
        ([CROWD], [("mug", 0.9, Box(95, 0, 105, 10))], (0, 1, 0), ["false find"]),
    ],
)
def test_each_mistake_is_counted_once_under_its_cause(views, found, counts, causes):
    tally = tallied((views, found))
    assert total(tally) == Counts(*counts)
    assert list(Counter(tally.causes).elements()) == causes


def test_three_pictures_give_the_figures_worked_by_hand():
    tally = tallied(
        ([MUG, CUP], [("mug", 0.9, HERE), ("mug", 0.8, THERE)]),
        ([MUG, CUP], [("mug", 0.7, HERE), ("cup", 0.3, THERE)]),
        ([], [("cup", 0.6, HERE)]),
    )
    assert tally.objects() == {"cup": Counts(0, 1, 2), "mug": Counts(2, 1, 0)}
    assert tally.confusion == {
        ("mug", "mug"): 2,
        ("cup", "mug"): 1,
        ("cup", None): 1,
        (None, "cup"): 1,
    }
    assert tally.curve() == [
        (0.9, 1, 1 / 4, 2 / 5),
        (0.8, 1 / 2, 1 / 4, 2 / 6),
        (0.7, 2 / 3, 2 / 4, 4 / 7),
        (0.6, 2 / 4, 2 / 4, 4 / 8),
        (0.3, 3 / 5, 3 / 4, 6 / 9),
    ]


@pytest.fixture
def scoring(monkeypatch):
    path = Path(__file__).parents[3] / "shared" / "trials" / "scoring.py"
    if not path.exists():
        pytest.skip("needs ../shared/trials/scoring.py")
    spec = importlib.util.spec_from_file_location("trial_scoring", path)
    module = importlib.util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, spec.name, module)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    spec.loader.exec_module(module)
    return module


def crowded_picture(rng):
    """On a coarse grid, so that ties in score and overlap, and exact halves, are common."""

    def box():
        x, y = rng.randrange(3), rng.randrange(3)
        return Box(x, y, x + rng.randint(2, 4), y + rng.randint(2, 4))

    views = [
        View(box(), role=Role.IGNORE if rng.random() < 0.2 else Role.IS, name=rng.choice("abc"))
        for _ in range(rng.randrange(6))
    ]
    return views, [
        (rng.choice("abcd"), rng.randrange(11) / 10, box()) for _ in range(rng.randrange(8))
    ]


def trial_figures(scoring, pictures, threshold):
    counts = Counter()
    for views, found in pictures:
        truth = [scoring.Truth(each.name, each.box, each.role is Role.IGNORE) for each in views]
        said = [Detection(*each).__dict__ for each in found if each[1] >= threshold]
        counts.update(scoring.count_image(truth, said))
    return scoring.summarise(counts)


def test_figures_and_curve_agree_with_the_trials(scoring):
    for seed in range(300):
        rng = random.Random(seed)
        pictures = [crowded_picture(rng) for _ in range(rng.randint(1, 6))]
        threshold = rng.choice([0, 0.3, 0.5, 1])
        tally = tallied(*pictures, threshold=threshold)
        boxes = total(tally)
        ours = {
            "images": tally.pictures,
            "false_per_image": boxes.false / tally.pictures,
            "box_f1": boxes.f1,
            "name_f1": tally.names.f1,
            "precision": boxes.precision,
            "recall": boxes.recall,
            "top1": tally.top1,
        }
        defined = {key: value for key, value in ours.items() if value is not None}
        assert defined == trial_figures(scoring, pictures, threshold), seed
        for point in tally.curve():
            theirs = trial_figures(scoring, pictures, point.threshold)
            assert point[1:] == (theirs["precision"], theirs["recall"], theirs["box_f1"]), seed
