"""Benchmarks and scripts are seldom run, so a rename in the library could break one unseen."""

import importlib
import re
import sys
from pathlib import Path
from unittest.mock import MagicMock

import pytest

ROOT = Path(__file__).parents[2]


def modules():
    for file in sorted([*ROOT.glob("benchmarks/**/*.py"), *ROOT.glob("scripts/**/*.py")]):
        name = ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        needs_torch = re.search("paper_2017|adapter|episodes|fit(_score)?$", name) is not None
        yield pytest.param(name, marks=[pytest.mark.torch] * needs_torch)


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks are for Linux")
@pytest.mark.parametrize("name", list(modules()))
def test_module_imports(name, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")  # As when one is run.
    monkeypatch.setitem(sys.modules, "scoring", MagicMock())  # It comes with the trials' footage.
    assert importlib.import_module(name).__doc__
