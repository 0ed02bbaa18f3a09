"""Labelling a clip of a gliding thing, with an engine whose mistakes are scripted."""

import csv

import cv2
import numpy as np
import pytest
import supervision as sv
import yaml
from PIL import Image
from pycocotools.coco import COCO

from showtell import Box, Detection, Frame, InputError
from showtell.datasets.labelling.labeller import FrameChooser
from testbed.colours import BLUE, ColourDetector, region
from testbed.memories import save, shot

FRAMES = 136
CHOSEN = list(range(0, FRAMES, 15))
CORNER = Box(5, 5, 45, 35)


def texture(seed, width, height):
    coarse = np.random.default_rng(seed).integers(0, 256, (height // 6, width // 6, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def place(index):
    """Not a straight line, so that interpolating between frames would not do."""
    left, top = 10 + index, 70 + round(25 * np.sin(index / 6))
    return Box(left, top, left + 42, top + 36)


def clip(shown=range(FRAMES), room=lambda index: 0):
    for index in range(FRAMES):
        pixels = texture(room(index), 204, 144) // 2
        if index in shown:
            left, top, right, bottom = place(index)
            pixels[top:bottom, left:right] = texture(99, 42, 36)
        pixels[-20:, index : index + 20] = 255  # Something else is moving too.
        yield Frame.of(pixels, "=glide.mp4", index, index / 30)


def mug(index, score=0.9, name="mug"):
    return Detection(name, score, place(index))


@pytest.fixture
def script(monkeypatch):
    """What the engine says of each frame, where that is not the truth; and what it was asked."""
    answers = {"asked": []}

    def find(_, frame):
        answers["asked"].append(frame.index)
        return answers.get(frame.index, [mug(frame.index)])

    monkeypatch.setattr(ColourDetector, "find", find)
    return answers


@pytest.fixture
def memory(memory, script):
    save(memory.path, [shot("mug"), shot("cup", BLUE)])
    return memory


@pytest.fixture
def label(memory, tmp_path):
    def label(*sources, **options):
        labelled = memory.label(*sources or [clip()], folder=tmp_path / "set", **options)
        return {frame.result.frame: frame for frame in labelled.frames}

    return label


def right(frames):
    """The frames whose one label is the mug, where it is."""
    return [
        index
        for index, frame in frames.items()
        if [(one.name, one.box.iou(place(index)) > 0.8) for one in frame.result.detections]
        == [("mug", True)]
    ]


def doubted(frames):
    return [index for index, frame in frames.items() if frame.doubts]


def test_engine_sees_every_exported_frame_and_its_gaps_are_filled_both_ways(label, script):
    script.update({0: [], 45: [], 60: [], 75: [mug(75, 0.1)], 135: []})
    frames = label()
    assert list(frames) == script["asked"] == right(frames) == CHOSEN
    assert doubted(frames) == [0, 135]


@pytest.mark.parametrize(
    "mistake",
    [
        [mug(60, name="cup")],
        [Detection("mug", 0.9, place(60).grown(0.6))],
        [Detection("mug", 0.9, place(60)._replace(**edge)) for edge in ({"x1": 88}, {"x0": 102})],
    ],
    ids=["name", "box", "pieces"],
)
def test_mistake_in_one_frame_is_put_right_and_listed(label, script, mistake):
    script[60] = mistake
    frames = label()
    assert (right(frames), doubted(frames)) == (CHOSEN, [60])


def test_false_find_is_listed_and_not_spread_to_other_frames(label, script):
    script[60] = [mug(60), Detection("cup", 0.9, CORNER)]
    frames = label()
    assert (set(CHOSEN) - set(right(frames)), doubted(frames)) == ({60}, [60])


@pytest.mark.parametrize("room", [lambda index: 0, lambda index: int(50 < index < 100)])
def test_thing_that_is_away_for_a_while_is_not_labelled_meanwhile(label, script, room):
    script.update({60: [], 75: [], 90: []})
    frames = label(clip([*range(51), *range(100, FRAMES)], room))
    assert [index for index, frame in frames.items() if not frame.result.detections] == [60, 75, 90]


def test_doubts_are_listed_with_a_drawing_and_cannot_run_in_a_spreadsheet(label, script, tmp_path):
    script[30] = [mug(30), Detection("cup", 0.4, CORNER)]
    script[120] = [mug(120), Detection("cup", 0.9, place(120).grown(0.4))]
    assert doubted(label()) == [30, 120]
    with (tmp_path / "set/review.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {(row["picture"], row["source"], row["name"]) for row in rows} == {
        ("train/glide-000030.jpg", "'=glide.mp4", "cup"),
        ("valid/glide-000120.jpg", "'=glide.mp4", "cup"),
        ("valid/glide-000120.jpg", "'=glide.mp4", "mug"),
    }
    drawn, plain = (
        Image.open(tmp_path / f"set/{at}/glide-000030.jpg") for at in ("review", "train")
    )
    assert np.abs(np.subtract(drawn, plain, dtype=int))[5, 10:40].mean() > 40


def test_thing_that_may_be_there_is_not_given_to_a_trainer_as_background(memory, script, tmp_path):
    script[0] = [mug(0), Detection("cup", 0.4, CORNER)]
    frame = next(clip())
    memory.label(frame, folder=tmp_path / "coco")
    boxes = COCO(tmp_path / "coco/train/_annotations.coco.json").anns.values()
    assert [box["bbox"] for box in boxes if box["iscrowd"]] == [[5, 5, 40, 30]]

    [written] = memory.label(frame, folder=tmp_path / "yolo", format="yolo").frames
    painted = np.asarray(Image.open(written.file), int)
    whole = np.asarray(Image.open(tmp_path / "yolo/review/unpainted" / written.file.name), int)
    assert painted[region(CORNER)].std() < whole[region(CORNER)].std() / 5
    assert np.abs(painted - whole)[region(place(0))].mean() < 2
    assert memory.import_labels(tmp_path / "yolo").views == {"mug": 1}


def test_still_or_recurring_scene_is_exported_once(label):
    scenes = [texture(seed, 204, 144) for seed in (1, 2, 1)]
    noise = np.random.default_rng(0)
    noisy = (
        (scenes[n // 40] + noise.normal(0, 4, (144, 204, 3))).clip(0, 255).astype(np.uint8)
        for n in range(120)
    )
    assert list(label(noisy)) == [0, 40]


@pytest.mark.filterwarnings("ignore:__array__ implementation")
def test_coco_data_set_is_split_by_time_and_has_outlines(label, script, tmp_path):
    script[135] = [Detection("mug", 0.9, place(135), np.tri(36, 42, dtype=bool))]
    label()
    train, valid = (COCO(tmp_path / f"set/{s}/_annotations.coco.json") for s in ("train", "valid"))
    assert [image["frame"] for image in train.imgs.values()] == CHOSEN[:8]
    assert [image["frame"] for image in valid.imgs.values()] == CHOSEN[8:]
    assert train.cats == valid.cats and train.cats[1]["name"] == "mug"
    assert Image.open(tmp_path / "set/valid" / valid.imgs[2]["file_name"]).size == (204, 144)
    last = valid.anns[2]
    assert last["bbox"] == [*place(135)[:2], 42, 36]
    assert valid.annToMask(last).sum() == pytest.approx(last["area"], rel=0.1)


def test_yolo_data_set_can_be_moved_read_and_imported(label, memory, tmp_path):
    label(format="yolo", interval=1)
    moved = (tmp_path / "set").rename(tmp_path / "moved")
    index = yaml.safe_load((moved / "data.yaml").read_text())
    assert (index["names"], index["nc"], "path" in index) == (["mug", "cup"], 2, False)
    for split, frames in ("train", [0, 30, 60, 90]), ("val", [120]):
        paths = moved / index[split], moved / index[split] / "../labels", moved / "data.yaml"
        read = sorted(sv.DetectionDataset.from_yolo(*map(str, paths)), key=lambda each: each[0])
        boxes = np.concatenate([found.xyxy for _, _, found in read])
        assert boxes == pytest.approx(np.array([place(n) for n in frames]), abs=0.01)
    assert memory.import_labels(moved).views == {"mug": 5}


@pytest.mark.parametrize(
    ("options", "names"),
    [({}, {"mug"}), ({"unnamed": True}, {"mug", "thing-1"}), ({"only": "thing-1"}, {"thing-1"})],
)
def test_unnamed_discovery_is_labelled_only_when_asked_for(label, memory, script, options, names):
    save(memory.path, [shot("thing-1", seed=1)], named=False)
    script[0] = [mug(0), Detection("thing-1", 0.9, CORNER)]
    assert {one.name for one in label(next(clip()), **options)[0].result.detections} == names


def test_pictures_are_written_upright_and_an_unreadable_one_stops_nothing(memory, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    exif = Image.Exif()
    exif[274] = 6
    for seed, name in enumerate(["a.jpg", "a.png"]):
        Image.fromarray(texture(seed, 144, 204)).save(photos / name, exif=exif)
    (photos / "b.jpg").write_text("broken")
    labelled = memory.label(photos, tmp_path / "gone.mp4", folder=tmp_path / "set")
    files = [frame.file.relative_to(labelled.folder).as_posix() for frame in labelled.frames]
    assert files == ["train/a.jpg", "valid/a--2.jpg"]
    with Image.open(labelled.frames[0].file) as written:
        assert (written.size, dict(written.getexif())) == ((204, 144), {})
    assert len(labelled.unreadable) == 2


def test_full_folder_or_live_source_is_refused_before_any_work(memory, script, tmp_path):
    with pytest.raises(InputError, match="not empty"):
        memory.label(clip(), folder=tmp_path)
    with pytest.raises(InputError, match="it is live"):
        memory.label(0, folder=tmp_path / "set")
    assert not script["asked"] and not (tmp_path / "set").exists()


@pytest.mark.parametrize("size", [(640, 480), (4000, 3000), (8000, 6000)])
def test_photos_that_differ_by_a_small_thing_are_both_taken_and_a_copy_is_not(size):
    scale = min(1, 4000 / size[0])
    room = np.full((round(size[1] * scale), round(size[0] * scale), 3), 90, np.uint8)
    with_thing, side = room.copy(), round(60 * scale)
    with_thing[203 : 203 + side, 301 : 301 + side] = BLUE
    chooser = FrameChooser(0.5)
    taken = [chooser.takes(Frame(pixels, size)) for pixels in (room, with_thing, room + 3)]
    assert taken == [True, True, False]
