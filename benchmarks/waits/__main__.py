"""python -m benchmarks.waits SHARED [--long]"""

import argparse
import shutil
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import showtell
from benchmarks.waits import inputs
from benchmarks.waits.interfaces import INTERFACES
from showtell.sources.pictures import read_picture
from showtell.vision.resize import resize
from testbed.chromium import chromium
from testbed.web import serving

MOST_RATIO = 2.5
"""Of a 1080p key frame's time to a 720p one's."""
KNOWN = "bin", "bookstand", "glass"


def cases(data, scratch, small, minutes):
    """Each feature, what its input is, that input, the memory, and the interface if only one."""
    pool = sorted(data.glob("pool/grocery/*/*.jpg")) + sorted(data.glob("pool/trashnet/*.jpg"))
    carton = [picture for picture in pool if picture.parent == pool[0].parent]
    photos = inputs.phone_photos(carton[:4], scratch / "photos")
    rooms = sorted(data.glob("orbit/test/*.jpg"))[-1::-12][:4]
    large_rooms = inputs.phone_photos(rooms, scratch / "rooms")
    clip = [data / "inhand/teach/mug.mp4"]
    video = [inputs.repeated(data / "tabletop/video.mp4", 60 * minutes, scratch / "long.mp4")]
    few, many = (inputs.labelled(pool[:count], scratch / str(count)) for count in (5, 500))
    large, long = scratch / "large.db", f"{minutes}-minute video"
    for feature, words, given, *only in (
        ("teach", "5-second clip", clip),
        ("teach", "4 photos, 12 MP", photos),
        ("find", "photo, 0.3 MP", rooms[:1]),
        ("find", "photo, 12 MP", large_rooms[:1]),
        ("find", long, video, "Command line"),
        ("correct", "box, 0.1 MP", carton[0]),
        ("correct", "box, 12 MP", photos[0]),
        ("discover", "5-second clip", clip),
        ("discover", long, video, "Command line"),
        ("review", "4 photos, 0.3 MP", rooms),
        ("review", "4 photos, 12 MP", large_rooms),
        ("import", "5 labelled pictures", few),
        ("import", "500 labelled pictures", many, "Library"),
    ):
        yield feature, words, given, small, only
    shutil.copyfile(scratch / "case/memory.db", large)  # as that last case left it
    for words, memory, name in (
        ("3 lessons", small, KNOWN[0]),
        ("500 more", large, carton[0].parent.name),
    ):
        yield "export", f"memory of {words}", scratch / "case/exported", memory, []
        yield "forget", f"memory of {words}", name, memory, []


def seconds(interface, feature, given, memory, folder, page):
    """From the asking to the answer, in a copy of the memory. The networks are loaded already."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    with serving(shutil.copyfile(memory, folder / "memory.db")) as api:
        api.memory.follow().close()
        ask = getattr(interface(api, page), feature)
        start = time.perf_counter()
        ask(given)
        spent = time.perf_counter() - start
        page.goto("about:blank")
    return spent


def key_frame_seconds(memory, pictures, size):
    spent = []
    for picture in pictures:
        pixels = resize(read_picture(picture).pixels, *size)
        with memory.follow() as follower:
            start = time.perf_counter()
            follower.push(pixels, search=True)
            spent.append(time.perf_counter() - start)
    return statistics.median(spent)


def main(data, minutes):
    with TemporaryDirectory() as folder, chromium() as page:
        scratch = Path(folder)
        with showtell.Memory(small := scratch / "small.db") as memory:
            for name in KNOWN:
                memory.teach(name, data / f"orbit/teach/{name}.mp4")
            scenes = sorted(data.glob("orbit/test/same*.jpg"))[::4]
            hd, full = (
                key_frame_seconds(memory, scenes, size) for size in ((1280, 720), (1920, 1080))
            )
        print(f"Key frames: {hd:.2f} s at 720p and {full:.2f} s at 1080p: {full / hd:.1f} times.")
        print("", f"| Feature | Input | {' | '.join(INTERFACES)} |", sep="\n")
        print("|---|---|" + "--:|" * len(INTERFACES))
        for feature, words, given, memory, only in cases(data, scratch, small, minutes):
            cells, method = [], feature.replace("import", "import_")
            for name, interface in INTERFACES.items():
                if not hasattr(interface, method):
                    cells.append("n/a")
                elif only and name not in only:
                    cells.append("")
                else:
                    spent = seconds(interface, method, given, memory, scratch / "case", page)
                    cells.append(f"{spent:.1f}")
            print(f"| {feature} | {words} | {' | '.join(cells)} |", flush=True)
    if full / hd > MOST_RATIO:
        raise SystemExit(f"A 1080p key frame may take at most {MOST_RATIO} times a 720p one.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("shared", type=Path)
    parser.add_argument("--long", action="store_true", help="an hour of video, not two minutes")
    asked = parser.parse_args()
    main(asked.shared / "data", 60 if asked.long else 2)
