"""Each page's Python, run in order in a folder that has the files that it names."""

import re
import shutil
from contextlib import ExitStack

import cv2
import numpy as np
import pytest
from PIL import Image

import showtell
from showtell import Box
from showtell.core.evidence import Shot, View
from showtell.demo.scenes import Scene, write_clip
from showtell.engines import registry
from testbed.colours import write_coco
from testbed.web import serving
from tests.docs.pages import PAGES, ROOT, blocks, for_each, prose
from tests.finding.stage import HueEngine, box_at, room, scene

DOCUMENTED_ADDRESS = "127.0.0.1:7468"

# Where the examples point, in 640x480. The stage's ball is blue, so it plays the blue mug.
MUG, KEYS = ("ball", 296, 216), ("keys", 416, 216)
BACKDROP = np.vstack([room(0, 640), room(1, 640)])


class HueSegmenter:
    """Cuts out what is vivid, inside the box if one is given."""

    def __init__(self, footage, job):
        self.footage = footage

    def pick(self, hint):
        shots = []
        for moment in self.footage.moments:
            mask = cv2.cvtColor(moment.frame.pixels, cv2.COLOR_RGB2HSV)[..., 1] > 150
            x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
            box = (hint and hint.box) or Box(x, y, x + width, y + height)
            shots.append(Shot(moment.frame, (View(box, mask),), moment.following))
        return "wave" if self.footage.is_clip else "photos", tuple(shots)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    mug, keys, both = (scene(*things, backdrop=BACKDROP) for things in ([MUG], [KEYS], [MUG, KEYS]))
    for name, pixels in ("wave", mug), ("hallway", both), ("walk", both), ("desk", both):
        write_clip(folder / f"{name}.mp4", [Scene(pixels)] * 3)
    pictures = {"photo": mug, "desk": keys, "kitchen": both, "photos/a": mug, "frames/a": mug}
    for name, pixels in pictures.items():
        (folder / name).parent.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(folder / f"{name}.jpg")
    labels = write_coco(folder / "test", [(mug, [("blue mug", box_at(*MUG[1:]), False)])])
    labels.rename(labels.with_name("truth.json"))
    return folder


@pytest.fixture
def workplace(files, tmp_path, monkeypatch):
    """The files, a quick engine, and a default memory that knows the keys."""
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    method = registry.EngineParts(HueEngine(), HueSegmenter)
    monkeypatch.setitem(registry._LOADERS, "patches", lambda _: method)
    monkeypatch.setenv("no_proxy", "*")
    with showtell.Memory() as memory:
        memory.teach("keys", "desk.jpg")


def examples(page):
    # The architecture's snippets are parts of an engine, not programs.
    return [] if page.name == "architecture.md" else list(blocks(page, "python"))


@for_each([page for page in PAGES if examples(page)])
def test_python_examples_run(page, workplace, monkeypatch):
    source = "\n".join(examples(page))
    with ExitStack() as stack:
        if DOCUMENTED_ADDRESS in source:
            api = stack.enter_context(serving(None))
            monkeypatch.setenv("SHOWTELL_TOKEN", api.token)
            source = source.replace(DOCUMENTED_ADDRESS, api.base_url.netloc.decode())
        names = {}
        exec(compile(source, page.name, "exec"), names)
        if "api" in names:
            names["api"].close()


def test_readmes_example_finds_what_it_taught(workplace, capsys):
    exec(examples(ROOT / "README.md")[0], {})
    assert capsys.readouterr().out.startswith("blue mug 0.9 Box(")


def undocumented(page):
    """Public names that it never shows as code. `find --csv` is not the method, nor is a word."""
    code = "\n".join([*re.findall(r"`([^`]+)`", prose(page)), *blocks(page, "python")])
    patterns = {}
    for name in set(showtell.__all__) - {"__version__"}:
        is_function = callable(value := getattr(showtell, name)) and not isinstance(value, type)
        bare = rf"{name}\(" if is_function else rf"{name}\b"
        patterns[name] = rf"showtell\.{name}\b|{bare}"
    for name, value in vars(showtell.Memory).items():
        if not name.startswith("_"):
            bare = rf"^{name}$" if isinstance(value, property) else rf"{name}\("
            patterns[f"memory.{name}"] = rf"memory\.{name}\b|{bare}"
    return {
        n for n, shown in patterns.items() if not re.search(rf"(?<![\w.])({shown})", code, re.M)
    }


def test_library_page_has_every_public_name():
    assert undocumented(ROOT / "docs" / "library.md") == set()


def test_only_code_counts_as_documenting_a_name(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("To find(it) in a Box: `find --csv`, `a.find(x)`, `LessonError`, `teach(a)`.")
    missing = undocumented(page)
    assert missing >= {"memory.find", "Box", "Lesson"}
    assert missing.isdisjoint({"LessonError", "memory.teach"})
