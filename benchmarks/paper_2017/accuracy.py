"""Table I: how many true boxes get the right name from the nearest labelled one."""

from collections import defaultdict
from pathlib import Path

from scipy.spatial.distance import cdist

from showtell.core.arrays import Arrays
from showtell.engines.siamese.network import untrained

from . import networks
from .samples import Clip, Labelled

# In the paper's order: a cup and a hat; the four of its Fig. 4; a bowl of the cup's colour.
OBJECTS = "mug_yellow", "cap_white", "bowl_blue", "can_green", "bowl_yellow"
PAPER = {
    "The paper's supervised": ("99.8%", "99.8%", "98.73%"),
    "The paper's Siamese": ("98.05%", "92.15%", "74.15%"),
}
KINDS = "cup", "apple", "horse"
GUARD = 30  # frames between those trained on and those tested


class Table:
    def __init__(self, title: str) -> None:
        self._title = title
        self._right = defaultdict(lambda: defaultdict(lambda: defaultdict(int)))
        self._asked = defaultdict(int)

    def add(
        self, column: str, seed: int, compared: dict[str, Arrays], taught: Labelled, test: Labelled
    ) -> None:
        self._asked[column, seed] += len(test.samples)
        for row, network in compared.items():
            distances = cdist(networks.features(network, test), networks.features(network, taught))
            right = taught.names[distances.argmin(axis=1)] == test.names
            self._right[row][column][seed] += int(right.sum())

    def show(self) -> None:
        asked = {column: count for (column, _), count in self._asked.items()}
        heads = " | ".join(f"{column} ({count} boxes)" for column, count in asked.items())
        print(f"\n| {self._title} | {heads} |\n" + "|---" * (1 + len(asked)) + "|")
        for row, columns in self._right.items():
            cells = [_cell(list(columns[column].values()), asked[column]) for column in asked]
            print(f"| {row} | {' | '.join(cells)} |", flush=True)


def run(data: Path, clip: Clip, seeds: range) -> None:
    taught = Labelled.read(data / "rooms/teach/boxes.json", OBJECTS)
    test = Labelled.read(data / "rooms/test/truth.json", OBJECTS)
    frames, middle = clip.frames, len(clip.frames) // 2
    same, elsewhere = Table("`same`"), Table("`elsewhere`")
    for table, learned, asked in (
        (same, frames[: middle - GUARD], test.subset("same").within(frames[middle:])),
        (same, frames[middle + GUARD :], test.subset("same").within(frames[:middle])),
        (elsewhere, frames, test.subset("elsewhere")),
    ):
        for seed in seeds:
            for names in OBJECTS[:2], OBJECTS[:4], OBJECTS:
                known = taught.within(learned).of(names)
                compared = _unlabelled(clip, learned, seed)
                compared["Supervised"] = networks.supervised(known, seed)
                table.add(f"{len(names)} objects", seed, compared, known, asked.of(names))
    same.show()
    elsewhere.show()
    _lookalikes(data / "lookalikes", clip, seeds).show()
    print("\n| On its own data | 2 objects | 4 objects | 6 objects |\n|---|---|---|---|")
    for row, cells in PAPER.items():
        print(f"| {row} | {' | '.join(cells)} |")


def _lookalikes(trial: Path, clip: Clip, seeds: range) -> Table:
    table = Table("`lookalikes`")
    for kind in KINDS:
        names = [f"{kind}{number}" for number in range(1, 7)]
        taught = Labelled.read(trial / "teach/boxes.json", names)
        test = Labelled.read(trial / "test/truth.json", names)
        for seed in seeds:
            compared = _unlabelled(clip, clip.frames, seed) | {
                "Siamese, on their own views": networks.siamese_on_views(taught, seed),
                "Supervised": networks.supervised(taught, seed),
            }
            table.add(f"6 {kind}s", seed, compared, taught, test)
    return table


def _unlabelled(clip: Clip, frames: range, seed: int) -> dict[str, Arrays]:
    return {
        "Untrained": untrained(seed),
        "Siamese, the paper's pairs": networks.as_in_the_paper(clip, frames, seed),
        "Siamese, our pairs": networks.as_in_discover(clip, frames, seed),
    }


def _cell(counts: list[int], asked: int) -> str:
    return f"{sum(counts) / len(counts) / asked:.0%} ({' '.join(map(str, counts))})"
