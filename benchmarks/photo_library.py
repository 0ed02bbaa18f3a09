"""What a large photo library costs to ask, and to keep up to date. Linux only.

python -m benchmarks.photo_library ../shared build/photo-library --photos 3000 30000

The network reads a few hundred photos. The library is grown from copies of their rows in the
index, each with a hard link to its photo behind it, and with a checksum of its own so that no
verdict is shared. The object's own photos are not copied and are ranked last, unless
``--common`` copies them like the rest.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path

from benchmarks.command import Cost, measured
from showtell.photos.disk import entry_of
from showtell.store.database import Database
from showtell.store.index import entries
from showtell.store.index.entries import Contents
from showtell.store.index.file import IndexFile

NAME = "backpack"
IN_A_FOLDER = 500


def seed(data, folder, count):
    """Really indexed photos, each with what the index holds of it."""
    photos, memory = folder / "seed", folder / "seed.db"
    if not photos.exists():
        others = sorted(data.glob("pool/[cgt]*/**/*.jpg"))
        photos.mkdir(parents=True)
        chosen = [*others[:: len(others) // count], *data.glob(f"subjects/test/*_{NAME}_0*.jpg")]
        for number, path in enumerate(chosen):
            shutil.copyfile(path, photos / f"{number}-{path.name}")
    measured("index", photos, "--memory", memory)
    with IndexFile(Database(memory)).reading() as connection:
        return [
            (one, entries.summaries(connection, [one.picture], one.entry.version)[one.picture])
            for one in entries.placed(connection)
        ]


def grow(rows, folder, count, is_common):
    own = [] if is_common else [row for row in rows if NAME in Path(row[0].entry.path).name]
    copies = [*islice(cycle(row for row in rows if row not in own), count - len(own)), *own]
    paths = [folder / f"photos/{n // IN_A_FOLDER}/{n}.jpg" for n in range(count)]
    for path, (placed, _) in zip(paths, copies, strict=True):  # Each link changes all their stamps.
        path.parent.mkdir(parents=True, exist_ok=True)
        os.link(placed.entry.path, path)
    with IndexFile(Database(folder / "memory.db")).writing() as connection:
        entries.add_folder(connection, str(folder / "photos"))
        entries.save(
            connection,
            (
                (
                    entry_of(str(path))._replace(digest=path.stem),
                    Contents(False, placed.entry.version, {placed.still: summary}),
                )
                for path, (placed, summary) in zip(paths, copies, strict=True)
            ),
        )


def teach(data, folder):
    labels = json.loads((data / "subjects/teach/boxes.json").read_text())
    kind = next(one["id"] for one in labels["categories"] if one["name"] == NAME)
    note = next(one for one in labels["annotations"] if one["category_id"] == kind)
    file = next(one["file_name"] for one in labels["images"] if one["id"] == note["image_id"])
    x, y, width, height = note["bbox"]
    box = ",".join(str(round(edge)) for edge in (x, y, x + width, y + height))
    measured(
        "teach",
        NAME,
        data / "subjects/teach" / file,
        "--box",
        box,
        "--memory",
        folder / "memory.db",
    )


def asked(memory):
    """The cost until the first hit and of the whole answer, and the number of hits."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "showtell", "photos", NAME, "--paths", "--memory", memory]
    process = subprocess.Popen(command, stdout=subprocess.PIPE)
    process.stdout.readline()
    ticks = Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]
    first = Cost(time.perf_counter() - start, sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), 0)
    hits = 1 + sum(1 for _ in process.stdout)
    usage = os.wait4(process.pid, 0)[2]
    cpu = usage.ru_utime + usage.ru_stime
    return first, Cost(time.perf_counter() - start, cpu, usage.ru_maxrss / 1024), hits


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("shared", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, nargs="+", default=[3_000, 30_000])
    parser.add_argument("--read", type=int, default=300, help="photos that the network reads")
    parser.add_argument("--common", action="store_true")
    options = parser.parse_args()
    data, root = options.shared.resolve() / "data", options.folder.resolve()
    rows = seed(data, root, options.read)
    for count in options.photos:
        shutil.rmtree(folder := root / "grown", ignore_errors=True)
        grow(rows, folder, count, options.common)
        memory = folder / "memory.db"
        measured("index", "--memory", memory)
        costs = {"second index": measured("index", "--memory", memory)}
        teach(data, folder)
        costs["first hit"], costs["whole answer"], hits = asked(memory)
        costs["asked again"] = asked(memory)[1]
        kilobytes = Path(f"{memory}.index").stat().st_size / 1000 / count
        print(f"{count:,} photos, {hits:,} hits, {kilobytes:.1f} kB each")
        for step, (seconds, cpu, megabytes) in costs.items():
            peak = f"{megabytes:5.0f} MB" if megabytes else ""
            print(f"  {step:13} {seconds:7.2f} s {cpu:7.2f} CPU s {peak}", flush=True)
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
