"""What each part of the default engine is worth: box F1 with that one part switched off.

python -m benchmarks.parts ../shared
"""

import sys
import tempfile
import zlib
from dataclasses import replace
from pathlib import Path

import showtell
from benchmarks.robustness import CHANGES
from benchmarks.trial import Trial
from showtell.engines import registry
from showtell.engines.patches.settings import PatchSettings
from showtell.models.backbone import Backbone

DEFAULT = PatchSettings()
WITHOUT = {
    "nothing": DEFAULT,
    "tints on patches": PatchSettings(tint_share=0),
    "colour signature": PatchSettings(weigh_colour=False),
    "light taken out": PatchSettings(relight=False),
    "quarter turns": PatchSettings(photo=replace(DEFAULT.photo, other_turns=0)),
    "hard negatives": PatchSettings(mining_rounds=0),
}


class Remembering(Backbone):
    """Most crops are the same whichever part is off."""

    def __init__(self):
        super().__init__(None, "cpu", int8=True, adapted=True)
        self._seen = {}

    def features(self, pixels, rows, columns):
        key = zlib.crc32(pixels.tobytes()), pixels.shape, rows, columns
        if key not in self._seen:
            self._seen[key] = super().features(pixels, rows, columns)
        return self._seen[key]


def warm_and_turned(pixels, boxes):
    return CHANGES["turned 90"](*CHANGES["warmed"](pixels, boxes))


def main(shared):
    trial = Trial(shared, "oneshot")
    print(f"{'without':<20}{'oneshot':>9}{'warmed and turned':>19}")
    backbone = Remembering()
    for part, settings in WITHOUT.items():
        parts = registry.patches(backbone, settings)
        registry.register(part, lambda _, parts=parts: parts)
        with tempfile.TemporaryDirectory() as folder:
            trial.teach(memory := showtell.Memory(f"{folder}/memory.db", engine=part))
            plain, hard = trial.box_f1(memory), trial.box_f1(memory, warm_and_turned)
            print(f"{part:<20}{plain:9.3f}{hard:19.3f}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
