"""The siamese engine through the library: with PyTorch, and where it is not installed."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from showtell import Box, Frame, Memory, ModelError
from showtell.demo import backdrops, scenes
from showtell.demo.scenes import Scene
from showtell.demo.solids import Pose
from showtell.demo.things import CAN, DUCK, MUG
from showtell.discovery.tubelets import link
from showtell.engines.proposer import Proposal
from showtell.engines.saliency_proposer import proposals_in
from showtell.engines.siamese.crops import PATCH
from showtell.engines.siamese.engine import SiameseEngine
from showtell.engines.siamese.proposer import examples_of
from showtell.engines.siamese.settings import SiameseSettings
from testbed.colours import BLUE, RED, write_coco
from testbed.memories import delete_caches


def table(turn, wall=(150, 145, 140)):
    """The mug and the duck, turning and drifting before a plain wall."""
    scene = Scene(np.full((240, 320, 3), wall, np.uint8))
    scene.place(MUG, 85 + turn / 2, 110, 90, Pose(turn, tip=14))
    return scene.place(DUCK, 225 - turn / 2, 135, 90, Pose(-turn, tip=14))


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    poses = [table(turn) for turn in range(-24, 24, 6)]
    frames = [pose for pose in poses for _ in range(5)]
    return scenes.write_clip(tmp_path_factory.mktemp("clip") / "table.mp4", frames)


@pytest.fixture(scope="module")
def discovered(tmp_path_factory, clip):
    with Memory(tmp_path_factory.mktemp("discovered") / "memory.db", engine="siamese") as memory:
        return memory.path, memory.discover(clip)


@pytest.fixture
def path(tmp_path, discovered):
    return shutil.copy(discovered[0], tmp_path)


@pytest.fixture
def no_torch(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)


def names_at(memory, scene):
    """For each thing in the scene, the names found in its place."""
    found = memory.find(scene.pixels)
    return [[one.name for one in found if one.box.iou(Box(*box)) > 0.5] for _, box in scene.boxes]


def test_two_things_are_discovered_and_then_told_apart(discovered, path):
    assert [thing.name for thing in discovered[1].things] == ["thing-1", "thing-2"]
    with Memory(path) as memory:
        assert sorted(names_at(memory, table(3))) == [["thing-1"], ["thing-2"]]


def test_discovered_memory_finds_without_pytorch_or_pretrained_weights(path, tmp_path):
    Image.fromarray(table(3).pixels).save(tmp_path / "table.png")
    delete_caches(path)
    program = """if True:
        import sys, showtell
        sys.modules.update(torch=None, onnxruntime=None, huggingface_hub=None)
        with showtell.Memory("memory.db") as memory:
            memory.rename("thing-1", "mine")
            print(sorted(one.name for one in memory.find("table.png")))
    """
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert (done.stdout.strip(), done.stderr) == (b"['mine', 'thing-2']", b"")


def labels_of(folder, scene):
    return write_coco(folder, [(scene.pixels, [(n, Box(*box), False) for n, box in scene.boxes])])


@pytest.mark.usefixtures("no_torch")
@pytest.mark.parametrize("route", ["teach", "import", "discover"])
def test_without_the_extra_training_says_how_to_install_it_and_saves_nothing(tmp_path, clip, route):
    with Memory(tmp_path / "new.db", engine="siamese") as memory:
        routes = {
            "teach": lambda: memory.teach("mug", clip),
            "import": lambda: memory.import_labels(labels_of(tmp_path / "labels", table(0))),
            "discover": lambda: memory.discover(clip),
        }
        with pytest.raises(ModelError, match=r'pip install "\.\[siamese\]"'):
            routes[route]()
        assert memory.objects() == []


@pytest.mark.usefixtures("no_torch")
def test_without_the_extra_a_kept_network_takes_a_new_thing_and_warns(path, tmp_path, caplog):
    scene = Scene(backdrops.study()).place(CAN, 320, 250, 190)
    with Memory(path) as memory:
        memory.import_labels(labels_of(tmp_path / "labels", scene))
        assert names_at(memory, scene) == [[CAN.name]]
    assert "trained before the last change" in caplog.text


@pytest.mark.usefixtures("no_torch")
def test_without_the_extra_a_network_of_an_older_version_still_runs(path):
    with closing(sqlite3.connect(path)) as connection, connection:
        (version,) = connection.execute("SELECT version FROM trained_networks").fetchone()
        older = "1 " + version.partition(" ")[2]
        connection.execute("UPDATE trained_networks SET version = ?", (older,))
    delete_caches(path)
    with Memory(path) as memory:
        assert sorted(names_at(memory, table(3))) == [["thing-1"], ["thing-2"]]


def test_a_tuned_constant_keys_the_caches():
    usual, other = (SiameseEngine(SiameseSettings(zoom=zoom)) for zoom in (1.2, 1.3))
    assert usual.version != other.version


def test_forgetting_erases_the_network_that_learned_the_thing(path, no_torch):
    with Memory(path) as memory:
        memory.forget("thing-2")
        with pytest.raises(ModelError, match="PyTorch"):
            memory.find(table(3).pixels)


def test_waved_thing_is_learned_and_found(tmp_path):
    with Memory(tmp_path / "memory.db", engine="siamese") as memory:
        memory.teach("duck", [scene.pixels[::2, ::2] for scene in scenes.wave(DUCK, 16)])
        assert names_at(memory, table(3)) == [[], ["duck"]]


def block(colour, x):
    pixels = np.full((120, 160, 3), 110, np.uint8)
    pixels[45:75, x : x + 30] = colour
    return Frame.of(pixels)


def test_tubelet_ends_when_another_thing_takes_its_place():
    frames = [block(colour, 60 + 2 * n) for n, colour in enumerate([RED] * 3 + [BLUE] * 2)]
    seen = [one for place, frame in enumerate(frames) for one in proposals_in(frame, place)]
    assert [len(tubelet) for tubelet in link(seen, np.arange(5) / 6)] == [3, 2]


def test_thing_that_the_pictures_edge_cuts_is_not_proposed():
    assert proposals_in(block(RED, 140), 0) == []


def test_thing_that_is_seen_again_is_not_taught_to_differ_from_itself():
    """Red; red later; red beside the first; and blue later still."""
    tubelets = [[Proposal(place, Box(0, 0, 9, 9))] for place in (0, 5, 0, 9)]
    patches = [np.full((1, PATCH, PATCH, 3), colour, np.uint8) for colour in (RED, RED, RED, BLUE)]
    apart = np.argwhere(np.triu(examples_of(tubelets, patches, SiameseSettings()).apart))
    assert apart.tolist() == [[0, 2], [0, 3], [1, 3], [2, 3]]
