"""Drawing the four stages of saliency."""

import av
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from showtell import Box, Detection, Frame
from showtell.cli.app import app
from showtell.drawing.boxes import colour_of
from showtell.drawing.saliency import CAPTION_HEIGHT, draw_stages
from testbed.clips import write_video


def red_block():
    pixels = np.full((240, 320, 3), 90, np.uint8)
    pixels[100:140, 200:240] = 230, 30, 30
    return pixels


def run(tmp_path, *words):
    options = ["--memory", tmp_path / "memory.db", "--engine", "cooccurrence"]
    return CliRunner().invoke(app, list(map(str, [*words, *options])))


def test_panels_are_the_picture_its_saliency_its_blobs_and_their_boxes():
    drawn = draw_stages(Frame.of(red_block()), [Detection("mug", 0.9, Box(20, 60, 80, 120))])
    rows = (row[CAPTION_HEIGHT:] for row in np.vsplit(drawn, 2))
    picture, saliency, binary, boxed = (panel for row in rows for panel in np.hsplit(row, 2))
    np.testing.assert_array_equal(picture, red_block())
    assert saliency[120, 220, 0] > 200 > 20 > saliency[200, 50, 0]
    assert np.unique(binary).tolist() == [0, 255]
    for white in binary[..., 0] == 255, (boxed == 255).all(axis=2):
        ys, xs = np.nonzero(white)
        assert Box(xs.min(), ys.min(), xs.max(), ys.max()).iou(Box(200, 100, 240, 140)) > 0.6
    assert tuple(boxed[90, 20]) == colour_of("mug")


@pytest.mark.parametrize(("shape", "panel"), [((1, 1), (1, 1)), ((1080, 1920), (540, 960))])
def test_tiny_and_large_pictures_are_drawn(shape, panel):
    drawn = draw_stages(Frame.of(np.zeros((*shape, 3), np.uint8)), [])
    assert drawn.shape == (2 * (panel[0] + CAPTION_HEIGHT), 2 * panel[1], 3)


def test_find_and_discover_save_the_stages(tmp_path):
    Image.fromarray(red_block()).save(tmp_path / "a.png")
    write_video(tmp_path / "a.mp4", [np.zeros_like(red_block())] * 11)
    for command, suffix in ("find", "png"), ("discover", "mp4"):
        target = tmp_path / f"stages.{suffix}"
        outcome = run(tmp_path, command, tmp_path / f"a.{suffix}", "--save", target, "--stages")
        assert outcome.exit_code == 0, outcome.output
        with av.open(target) as saved:
            assert next(saved.decode(video=0)).width == 640


@pytest.mark.parametrize("command", ["find", "discover"])
def test_stages_with_nowhere_to_go_is_wrong_usage(tmp_path, command):
    outcome = run(tmp_path, command, tmp_path / "a.mp4", "--stages")
    assert outcome.exit_code == 2
    assert "goes with --save" in outcome.output
