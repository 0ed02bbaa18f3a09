"""Repeat the 2012 paper's experiments: python -m benchmarks.paper_2012 SHARED OUTPUT."""

import argparse
import sys
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds data/ and trials/")
    parser.add_argument("output", type=Path, help="the folder for the figures")
    options = parser.parse_args()
    sys.path.insert(0, str(options.shared / "trials"))  # The trials' own scoring is used.
    from . import recognition, track_length
    from .lessons import read_lessons

    trial = options.shared / "data" / "wave"
    options.output.mkdir(parents=True, exist_ok=True)
    lessons = read_lessons(trial)
    track_length.run(trial, lessons, options.output)
    recognition.run(trial, lessons, options.output)
    print(f"\nThe figures are in {options.output}.")


if __name__ == "__main__":
    main()
