"""Ways to give a SOURCE or a TARGET that only the command line has."""

import json

import pytest
from PIL import Image
from typer.testing import CliRunner

from showtell.cli.app import app
from testbed.bags import raw, write_bag
from testbed.colours import BLUE, RED, picture


@pytest.fixture
def run(engine):
    return lambda *words, **env: CliRunner().invoke(app, list(map(str, words)), env=env)


def test_topic_chooses_the_camera_of_a_bag_to_teach_from_and_to_search(run, tmp_path):
    cameras = {"/head": [raw(picture(RED))] * 3, "/wrist": [raw(picture(BLUE))] * 2}
    bag = write_bag(tmp_path / "run", cameras)
    assert run("teach", "mug", bag, "--topic", "/wrist").exit_code == 0
    for topic, counts in ("/head", [0, 0, 0]), ("/wrist", [1, 1]):
        lines = run("find", bag, "--topic", topic, "--json").stdout.splitlines()
        assert [len(json.loads(line)["detections"]) for line in lines] == counts


def test_source_can_come_from_the_environment(run, tmp_path):
    Image.fromarray(picture(RED)).save(path := tmp_path / "a.png")
    assert run("teach", "mug", "env:CAMERA", CAMERA=str(path)).exit_code == 0
    assert json.loads(run("find", "env:CAMERA", "--json", CAMERA=str(path)).stdout)["detections"]
    unset = run("find", "env:CAMERA", CAMERA=None)
    assert unset.exit_code == 2 and "not set" in unset.stderr


def test_save_replaces_a_file_only_with_yes(run, tmp_path):
    Image.fromarray(picture(RED)).save(source := tmp_path / "a.png")
    (target := tmp_path / "b.png").write_text("precious")
    for command in "find", "discover":
        assert run(command, source, "--save", target).exit_code == 1
    assert target.read_text() == "precious"
    assert run("find", source, "--save", target, "--yes").exit_code == 0
    assert Image.open(target).size == (64, 48)
