"""The ``showtell`` program, with the quick engine that finds things by their hue."""

from showtell.cli import main
from showtell.engines import registry
from testbed.colours import ColourSegmenter
from tests.finding.stage import HueEngine

PARTS = registry.EngineParts(HueEngine(), ColourSegmenter)

if __name__ == "__main__":
    registry._LOADERS["patches"] = lambda _: PARTS
    main()
