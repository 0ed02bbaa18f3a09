import hashlib
import random

import huggingface_hub
import numpy as np
import platformdirs
import pytest

from showtell import ModelError
from showtell.models import weights


def test_damaged_download_is_refused_and_then_fetched_again(tmp_path, monkeypatch):
    file, deliveries = tmp_path / weights.FILE_NAME, [b"wei", b"weights"]

    def download(*_, force_download, **__):
        if force_download or not file.exists():
            file.write_bytes(deliveries.pop(0))
        return str(file)

    def cached(*_, **__):
        return str(file) if file.exists() else None

    monkeypatch.setattr(weights, "SHA256", hashlib.sha256(b"weights").hexdigest())
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", cached)
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda _: tmp_path / "cache")
    with pytest.raises(ModelError, match="damaged"):
        weights.converted_network(None)
    assert weights.weights_from_hub().read_bytes() == b"weights"


def test_converted_model_is_right_or_built_again_whichever_byte_is_damaged(tmp_path, monkeypatch):
    graph, positions = random.Random(0).randbytes(9000), np.arange(1200.0).reshape(2, 2, -1)
    monkeypatch.setattr(weights, "_convert", lambda *_: (graph, positions))
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda _: tmp_path / "cache")
    (tmp_path / weights.FILE_NAME).touch()
    weights.converted_network(tmp_path)
    [kept] = (tmp_path / "cache").iterdir()
    whole = kept.read_bytes()
    for place in [*range(200), *range(len(whole) - 140, len(whole))]:
        kept.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        again = weights.converted_network(tmp_path)
        assert again[0] == graph and np.array_equal(again[1], positions)
