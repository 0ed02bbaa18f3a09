"""How taught-at-14f215a.db.xz was made: ``python -m tests.store.make_taught_at_14f215a FOLDER``.

That commit's own command line teaches it two rendered things, so it has that commit's caches too.
It needs a full clone. The committed file is never made again.
"""

import lzma
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from showtell.demo import backdrops
from showtell.demo.scenes import Scene
from showtell.demo.solids import Pose
from showtell.demo.things import DUCK, MUG

COMMIT = "14f215a"


def main(memory):
    if memory.exists():
        sys.exit(f"{memory} exists already.")
    archive = subprocess.check_output(["git", "archive", COMMIT, "src"])
    with TemporaryDirectory() as scratch:
        subprocess.run(["tar", "x"], input=archive, cwd=scratch, check=True)
        old = os.environ | {"PYTHONPATH": f"{scratch}/src", "SHOWTELL_MEMORY": "memory.db"}
        for name, thing in ("mug", MUG), ("duck", DUCK):
            scene = Scene(backdrops.study()).place(thing, 320, 250, 220, Pose(10, 14))
            Image.fromarray(scene.pixels).reduce(2).save(Path(scratch, f"{name}.png"))
            box = ",".join(str(edge // 2) for edge in scene.boxes[0][1])
            words = sys.executable, "-m", "showtell", "teach", name, f"{name}.png", "--box", box
            subprocess.run(words, cwd=scratch, env=old, check=True)
        memory.write_bytes(lzma.compress(Path(scratch, "memory.db").read_bytes()))


if __name__ == "__main__":
    main(Path(sys.argv[1], f"taught-at-{COMMIT}.db.xz"))
