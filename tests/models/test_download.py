import hashlib
import random
from dataclasses import replace

import numpy as np
import platformdirs
import pytest

from showtell import ModelError
from showtell.models import hub, weights
from showtell.models.weights import DINOV2


def test_damaged_download_is_refused_and_then_fetched_again(tmp_path, monkeypatch):
    file, deliveries = tmp_path / weights.FILE_NAME, [b"wei", b"weights"]

    def download(*_, force_download, **__):
        if force_download or not file.exists():
            file.write_bytes(deliveries.pop(0))
        return str(file)

    def cached(*_, **__):
        return str(file) if file.exists() else None

    checkpoint = replace(DINOV2, sha256=hashlib.sha256(b"weights").hexdigest())
    monkeypatch.setattr(hub, "hf_hub_download", download)
    monkeypatch.setattr(hub, "try_to_load_from_cache", cached)
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda _: tmp_path / "cache")
    with pytest.raises(ModelError, match="damaged"):
        weights.converted(checkpoint, None, True)
    assert weights.weights_from_hub(checkpoint).read_bytes() == b"weights"


def test_converted_model_is_right_or_built_again_whichever_byte_is_damaged(tmp_path, monkeypatch):
    graph = np.frombuffer(random.Random(0).randbytes(9000), np.uint8)
    arrays = {"graph": graph, "positions": np.arange(1200.0).reshape(2, 2, -1)}
    monkeypatch.setattr(weights, "_convert", lambda *_: arrays)
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda _: tmp_path / "cache")
    (tmp_path / weights.FILE_NAME).touch()
    weights.converted(DINOV2, tmp_path, True)
    [kept] = (tmp_path / "cache").iterdir()
    whole = kept.read_bytes()
    for place in [*range(200), *range(len(whole) - 200, len(whole))]:
        kept.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        again = weights.converted(DINOV2, tmp_path, True)
        np.testing.assert_equal({name: again[name] for name in arrays}, arrays)
