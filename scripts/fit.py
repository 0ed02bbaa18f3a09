"""Fit all of the default engine's weights, in order, and write them into the source tree.

    .venv/bin/python -m scripts.fit ../shared/data [--further] [--start STAGE]

The adapter and the decoder start from the published DINOv2, and need a GPU with 25 GB. Two earlier
fits of ours choose samples, though no weight starts from them: the probes that are there help to
cut out the pool's things, and the score that is there steers the search of each episode.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import torch

from scripts.fit_adapter import fit_adapter
from scripts.fit_decoder import fit_decoder
from scripts.fit_priors import fit_everyday, fit_probes
from scripts.fit_score import fit_score

STAGES = "probes", "adapter", "decoder", "everyday", "score"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, default=Path("build/pool"))
    parser.add_argument("--start", choices=STAGES, default=STAGES[0], help="keep those before it")
    parser.add_argument(
        "--further",
        action="store_true",
        help="go on from the adapter and decoder that are there, on the CPU",
    )
    options = parser.parse_args()
    data, cache = options.data, options.cache
    stages = STAGES[STAGES.index(options.start) :]
    if "adapter" in stages and not (options.further or torch.cuda.is_available()):
        parser.error("There is no GPU to fit the adapter afresh on. Give --further.")
    if "probes" in stages:
        fit_probes(data, cache)
    if "adapter" in stages:
        fit_adapter(data, cache, options.further)
    if "decoder" in stages:
        fit_decoder(data, cache)
    if "everyday" in stages:
        fit_everyday(data)
    fit_score(data, cache)


if __name__ == "__main__":
    main()
