import pytest

from testbed.shelves import Shelf


@pytest.fixture
def shelf(memory, engine, tmp_path, monkeypatch):
    return Shelf.of(memory, engine, tmp_path / "photos", monkeypatch)
