"""Repeat the 2017 paper's experiments: python -m benchmarks.paper_2017 SHARED OUTPUT."""

import argparse
from pathlib import Path

import torch

from . import accuracy, tsne_plot
from .samples import Clip


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds data/")
    parser.add_argument("output", type=Path, help="the folder for the figure")
    parser.add_argument("--seeds", type=int, default=5, help="how often to train each network")
    options = parser.parse_args()
    torch.set_num_threads(1)  # The figures would depend on the number of cores.
    data = options.shared / "data"
    options.output.mkdir(parents=True, exist_ok=True)
    clip = Clip(data / "tabletop/video.mp4")
    tsne_plot.run(data, clip, options.output / "tsne.png")
    accuracy.run(data, clip, range(options.seeds))
    print(f"\nFigure 4 is {options.output / 'tsne.png'}.")


if __name__ == "__main__":
    main()
