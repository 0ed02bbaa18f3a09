"""Memories whose engine knows things by their colour."""

import pytest

from showtell import Memory


@pytest.fixture
def open_memory(tmp_path, engine):
    return lambda name: Memory(tmp_path / "memories" / f"{name}.db")


@pytest.fixture
def memory(open_memory):
    return open_memory("ours")


@pytest.fixture
def other(open_memory):
    return open_memory("theirs")
