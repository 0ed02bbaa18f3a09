"""The SAM graphs against the reference implementation."""

import json
import platform
import subprocess
import sys

import numpy as np
import pytest

from showtell import Box
from showtell.demo import backdrops
from showtell.demo.scenes import Scene
from showtell.demo.things import MUG
from showtell.models.sam import PICTURE_SIDE as SIDE
from showtell.models.sam import Sam, load_sam
from showtell.models.weights import SAM

SCENE = Scene(backdrops.study(SIDE, SIDE)).place(MUG, 250, 260, 190)
ON, OFF, BOX = (240.5, 250.5), (40.5, 60.5), Box(*np.add(SCENE.boxes[0][1], 0.5))


def shares(place):
    return tuple(np.divide(place, SIDE))


@pytest.fixture(scope="module")
def reference():
    """Its three masks and their qualities, for a click and for a box with a click off it."""
    import torch
    from transformers import Sam2Config, Sam2Model

    config = Sam2Config.from_pretrained(SAM.repository, revision=SAM.revision)
    config.vision_config.backbone_feature_sizes = [[SIDE // step] * 2 for step in (4, 8, 16)]
    config.prompt_encoder_config.image_size = SIDE
    model = Sam2Model.from_pretrained(SAM.repository, revision=SAM.revision, config=config)
    pixels = (SCENE.pixels / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    with torch.inference_mode():
        maps = model.get_image_embeddings(torch.tensor(pixels).float().permute(2, 0, 1)[None])
        prompts = [
            {"input_points": torch.tensor([[[ON]]]) - 0.5},
            {
                "input_points": torch.tensor([[[OFF]]]) - 0.5,
                "input_labels": torch.tensor([[[0]]]),
                "input_boxes": torch.tensor([[BOX]]).float() - 0.5,
            },
        ]
        answers = [model(image_embeddings=maps, **prompt) for prompt in prompts]
    return [(one.pred_masks[0, 0].numpy(), one.iou_scores[0, 0].numpy()) for one in answers]


def answers(sam):
    encoded = sam.encode(SCENE.pixels, SIDE)
    return sam.masks(encoded, [shares(ON)]), sam.masks(
        encoded, [], [shares(OFF)], Box(*shares(BOX))
    )


@pytest.mark.torch
def test_graph_gives_the_references_masks(reference):
    for ours, theirs in zip(answers(Sam(None, "cpu", int8=False)), reference, strict=True):
        np.testing.assert_allclose(ours[0][1:], theirs[0], atol=0.02)
        np.testing.assert_allclose(ours[1][1:], theirs[1], atol=1e-3)


@pytest.mark.torch
def test_int8_keeps_the_best_mask(reference):
    for (logits, _), (true_logits, quality) in zip(answers(load_sam()), reference, strict=True):
        ours, theirs = logits[1 + quality.argmax()] > 0, true_logits[quality.argmax()] > 0
        assert (ours & theirs).sum() / (ours | theirs).sum() > 0.95


IDLING = """if True:
    import json, mmap, pathlib, threading, numpy as np
    from showtell.core import idle
    from showtell.models import sam, session

    def megabytes():
        pages = int(pathlib.Path("/proc/self/statm").read_text().split()[1])
        return pages * mmap.PAGESIZE / 1e6

    session.IDLE_SECONDS = 0.5
    idle._expiring.acquire()  # However slow the machine, it is first measured loaded.
    session._runtime()
    network, pixels = sam.load_sam(), np.zeros((9, 9, 3), np.uint8)
    sizes, first = [megabytes()], network.encode(pixels, sam.PICTURE_SIDE)["fine"]
    sizes.append(megabytes())
    idle._expiring.release()
    while timers := [one for one in threading.enumerate() if isinstance(one, threading.Timer)]:
        timers[0].join()
    sizes.append(megabytes())
    assert (network.encode(pixels, sam.PICTURE_SIDE)["fine"] == first).all()
    print(json.dumps(sizes))
"""


@pytest.mark.slow
@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="reads Linux's own figures")
def test_idle_network_gives_its_memory_back_and_loads_again_when_asked():
    load_sam()  # Converting it takes memory too.
    before, loaded, idle = json.loads(subprocess.check_output([sys.executable, "-c", IDLING]))
    assert loaded - before > 100
    assert idle - before < 40
