"""How right the labels of ``find --export`` are: taught from `rooms`, labelling `tabletop`.

python -m benchmarks.labelling ../shared
"""

import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import showtell
from showtell.core.evidence import Role, View
from showtell.evaluation.mistakes import match, wanted

FLOOR = 0.95


def views_by_frame(file):
    document = json.loads(file.read_bytes())
    names = {category["id"]: category["name"] for category in document["categories"]}
    views = defaultdict(list)
    for each in document["annotations"]:
        x, y, width, height = each["bbox"]
        role = Role.IGNORE if each["iscrowd"] else Role.IS
        box = showtell.Box(x, y, x + width, y + height)
        views[each["image_id"]].append(View(box, None, role, names[each["category_id"]]))
    return {image["frame"]: views[image["id"]] for image in document["images"]}


def score(title, found, truth):
    """Prints the counts. Returns the box F1, and the frames that have a mistake."""
    hits = false = misses = 0
    wrong = set()
    for frame, detections in found.items():
        verdicts = match(truth[frame], detections)
        own, true = sum(verdict.is_hit for verdict in verdicts), len(wanted(truth[frame]))
        hits, false, misses = hits + own, false + len(verdicts) - own, misses + true - own
        if not own == true == len(verdicts):
            wrong.add(frame)
    f1 = 2 * hits / (2 * hits + false + misses)
    print(f"{title:16} box F1 {f1:.3f}: {hits} right, {false} false, {misses} missed")
    return f1, wrong


def main(shared):
    truth = views_by_frame(shared / "data/tabletop/truth.json")
    with tempfile.TemporaryDirectory() as scratch, showtell.Memory(f"{scratch}/a.db") as memory:
        memory.import_labels(shared / "data/rooms/teach/boxes.json")
        labelled = memory.label(shared / "data/tabletop/video.mp4", folder=f"{scratch}/set")
        written = {
            frame: [showtell.Detection(view.name, 1, view.box) for view in wanted(views)]
            for file in labelled.folder.glob("*/_annotations.coco.json")
            for frame, views in views_by_frame(file).items()
        }
        alone = {each.result.frame: memory.find(each.file) for each in labelled.frames}
    print(f"{len(written)} of {labelled.frames_seen} frames were exported")
    score("The engine alone", alone, truth)
    f1, wrong = score("The labels", written, truth)
    listed = {each.result.frame for each in labelled.frames if each.doubts}
    print(
        f"{len(listed)} are listed for review: {len(listed & wrong)} of the {len(wrong)} wrong ones"
    )
    if f1 < FLOOR:
        sys.exit(f"The labels' box F1 is under its floor of {FLOOR}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
