"""What the weight-free engines promise beyond the contract of every engine."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from skimage import data

import showtell
from showtell import Box, Frame
from showtell.core.evidence import Role, Shot, View
from showtell.core.job import SILENT
from showtell.demo import backdrops, scenes
from showtell.demo.things import DUCK
from showtell.engines.protocol import Encoding
from showtell.engines.words import detector as detector_module
from showtell.engines.words.bayes import BayesVoter
from showtell.engines.words.engine import WordEngine
from showtell.engines.words.jointboost import BoostedVoter
from showtell.engines.words.settings import Sampling, WordSettings

VOTERS = [BayesVoter, BoostedVoter]
CARD = cv2.resize(data.astronaut(), (130, 130), interpolation=cv2.INTER_AREA)
SHEET = np.full((100, 130, 3), (30, 160, 90), np.uint8)


def showing(thing, x, y, room=backdrops.study):
    pixels = cv2.resize(room(640, 480), (320, 240), interpolation=cv2.INTER_AREA)
    pixels[y : y + thing.shape[0], x : x + thing.shape[1]] = thing
    return Frame.of(pixels), Box(x, y, x + thing.shape[1], y + thing.shape[0])


def lesson(thing, role=Role.IS):
    places = [showing(thing, x, y) for x, y in ((20, 30), (95, 81), (170, 52))]
    return [Shot(frame, (View(box, role=role),)) for frame, box in places]


def taught(lessons, voter=BayesVoter, **settings):
    engine = WordEngine(voter, WordSettings(**settings))
    encodings = [
        Encoding(engine.encode(shot), (owner,), (shot.views[0].role,))
        for owner, shots in enumerate(lessons.values())
        for shot in shots
    ]
    return engine.detector([engine.fit(encodings, SILENT)], list(lessons))


@pytest.mark.parametrize("voter", VOTERS)
@pytest.mark.parametrize(("keypoints", "words"), [("surf", 625), ("sift", 1024)])
def test_a_plain_thing_moves_to_superpixels_and_both_are_found(voter, keypoints, words):
    lessons = {"card": lesson(CARD), "sheet": lesson(SHEET)}
    detector = taught(lessons, voter, keypoints=keypoints, words=words)
    assert detector.plain.tolist() == [False, True]
    for name, thing in (("card", CARD), ("sheet", SHEET)):
        frame, box = showing(thing, 61, 70, backdrops.shelves)
        best = detector.find(frame)[0]
        assert best.name == name
        assert best.score > 0.5
        # JointBoost's box is the looser in a room that it has never seen.
        assert best.box.iou(box) > (0.5 if voter is BayesVoter else 0.35)


def test_superpixels_are_cut_only_when_the_keypoints_leave_doubt(monkeypatch):
    detector, sampled, sample = taught({"card": lesson(CARD)}), [], detector_module.sample
    monkeypatch.setattr(detector_module, "sample", lambda *a: sampled.append(a[1]) or sample(*a))
    assert detector.find(showing(CARD, 95, 81)[0])[0].score > 0.9
    assert sampled == [Sampling.KEYPOINTS]
    detector.find(showing(SHEET, 95, 81)[0])
    assert sampled[1:] == [Sampling.KEYPOINTS, Sampling.SUPERPIXELS]


def test_keypoints_find_a_printed_thing_upside_down():
    frame, box = showing(CARD[::-1, ::-1], 61, 70, backdrops.shelves)
    best = taught({"card": lesson(CARD)}, hybrid=False).find(frame)[0]
    assert best.score > 0.5
    assert best.box.share_inside(box) > 0.8


@pytest.mark.parametrize("voter", VOTERS)
def test_a_view_that_is_not_the_object_lowers_its_score(voter):
    other = np.ascontiguousarray(CARD[:, ::-1])
    frame, box = showing(other, 61, 70)
    before = taught({"card": lesson(CARD)}, voter).name_box(frame, box).score
    corrected = taught({"card": lesson(CARD) + lesson(other, Role.IS_NOT)}, voter)
    assert corrected.name_box(frame, box).score < before / 2
    assert corrected.name_box(*showing(CARD, 61, 70)).score > 0.5


@pytest.mark.parametrize("voter", VOTERS)
@pytest.mark.parametrize(
    ("pixels", "box"),
    [(CARD, Box(0, 0, 130, 130)), (CARD, Box(5, 5, 5.2, 5.2)), (SHEET[:2], Box(0, 0, 130, 2))],
    ids=["whole picture", "speck", "flat strip"],
)
def test_a_view_with_no_background_or_no_features_is_no_error(voter, pixels, box):
    detector = taught({"thing": [Shot(Frame.of(pixels), (View(box),))]}, voter)
    for picture in (CARD, SHEET[:1, :1], SHEET[:, :2]):
        frame = Frame.of(np.ascontiguousarray(picture))
        found = [*detector.find(frame), detector.name_box(frame, Box(0, 0, 1, 1))]
        assert all(0 <= detection.score <= 1 for detection in found)


def test_sift_runs_no_part_of_surf(monkeypatch):
    monkeypatch.delattr("showtell.engines.words.surf._Integral")
    assert taught({"card": lesson(CARD)[:1]}, keypoints="sift").find(showing(SHEET, 9, 9)[0])


def test_settings_come_from_the_environment_and_key_the_caches(monkeypatch):
    usual = WordEngine(BayesVoter, WordSettings.from_environment()).version
    monkeypatch.setenv("SHOWTELL_KEYPOINTS", "SIFT")
    monkeypatch.setenv("SHOWTELL_WORDS", "625")
    assert WordSettings.from_environment() == WordSettings(625, "sift")
    assert WordEngine(BayesVoter, WordSettings.from_environment()).version != usual
    monkeypatch.setenv("SHOWTELL_WORDS", "many")
    with pytest.raises(showtell.InputError, match=r"SHOWTELL_WORDS .* 625, 1024, 3125"):
        WordSettings.from_environment()


def test_a_tuned_constant_keys_the_caches():
    usual, other = (WordEngine(BayesVoter, WordSettings(own_odds=odds)) for odds in (0.3, 0.4))
    assert usual.version != other.version


def test_teaching_and_finding_load_no_network(tmp_path):
    clip = scenes.write_clip(tmp_path / "duck.mp4", scenes.wave(DUCK, frames=6))
    program = """
import sys, showtell
for engine in ("cooccurrence", "jointboost"):
    with showtell.Memory(sys.argv[1] + engine, engine=engine) as memory:
        memory.teach("duck", sys.argv[1])
        assert next(iter(memory.watch(sys.argv[1]))).detections
networks = {"onnxruntime", "huggingface_hub", "torch", "showtell.models.backbone"}
assert not networks & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program, str(clip)], check=True)
