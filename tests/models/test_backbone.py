import subprocess
import sys

import numpy as np
import pytest
from skimage import data

from showtell.core.errors import ModelError
from showtell.core.threads import overlapped
from showtell.engines.patches.priors import load_priors
from showtell.models import weights
from showtell.models.backbone import Backbone, grid_for, load_backbone
from showtell.models.weights import DINOV2
from showtell.vision.resize import resize


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.mark.torch
@pytest.mark.parametrize(("int8", "least"), [(True, 0.97), (False, 0.999)])
def test_graph_sees_what_the_published_model_sees(int8, least):
    import torch
    from safetensors.torch import load_file
    from transformers import Dinov2Config, Dinov2Model

    config = Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)
    folder = weights.weights_from_hub(DINOV2).parent
    published = Dinov2Model.from_pretrained(folder, config=config).eval()
    assert load_file(folder / weights.FILE_NAME)["layernorm.bias"].equal(published.layernorm.bias)
    pixels = resize(data.coffee(), 16 * 14, 11 * 14)
    normal = (pixels / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.no_grad():
        output = published(torch.from_numpy(normal).permute(2, 0, 1)[None].float())
    expected = torch.nn.functional.normalize(output.last_hidden_state[0], dim=1).numpy()

    tokens = Backbone(None, "cpu", int8).features(pixels, 11, 16)
    assert tokens.summary @ expected[0] > least
    assert (tokens.patches.reshape(-1, 384) * expected[1:]).sum(axis=1).mean() > least


def test_missing_gpu_says_what_to_install():
    with pytest.raises(ModelError, match="Install onnxruntime-directml"):
        Backbone(None, "directml", int8=False)


def test_person_probe_marks_a_face_and_leaves_a_cup():
    face = load_priors().person(load_backbone().features(data.astronaut(), 16, 16).patches)
    cup = load_priors().person(load_backbone().features(data.coffee(), 12, 18).patches)
    assert face[3:5, 6:8].min() > 0.5
    assert (cup > 0.5).mean() < 0.02


@pytest.mark.parametrize("size", [(640, 480), (1, 1), (10_000, 1), (1, 10_000), (37, 911)])
def test_grid_never_has_far_more_patches_than_asked_for(size):
    rows, columns = grid_for(*size, 144)
    assert 72 <= rows * columns <= 216


def test_model_is_read_from_a_named_folder_and_a_damaged_cache_is_rebuilt(cache):
    folder = weights.weights_from_hub(DINOV2).parent
    first = dict(weights.converted(DINOV2, folder, True))
    [kept] = cache.iterdir()
    damaged = bytearray(kept.read_bytes())
    damaged[len(damaged) // 2] ^= 0xFF
    kept.write_bytes(damaged)
    np.testing.assert_equal(dict(weights.converted(DINOV2, folder, True)), first)


def test_folder_without_the_model_says_how_to_get_it(cache, tmp_path):
    with pytest.raises(ModelError, match=r"no model.safetensors in .* Download https://"):
        weights.converted(DINOV2, tmp_path, True)


def test_other_weights_are_refused(cache, tmp_path):
    (tmp_path / weights.FILE_NAME).write_bytes(b"cut off")
    with pytest.raises(ModelError, match="damaged, or is another model"):
        weights.converted(DINOV2, tmp_path, True)


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_no_network_and_no_folder_says_how_to_get_the_model(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    done = run_python("from showtell.models.weights import *; weights_from_hub(DINOV2)")
    assert "ModelError: Could not fetch" in done.stderr
    assert "--model or SHOWTELL_MODEL" in done.stderr


def test_fetched_model_loads_without_the_hub_torch_or_telemetry(monkeypatch):
    load_backbone()
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    done = run_python(
        "import os, sys; from showtell.models.backbone import *; load_backbone();"
        "print(os.environ['ORT_DISABLE_TELEMETRY'], {'huggingface_hub', 'torch'} & {*sys.modules})"
    )
    assert done.stdout == "1 set()\n"


def test_features_are_the_same_on_one_core_and_on_several(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    backbone = Backbone(None, "cpu", int8=True, adapted=True)
    together = backbone.frame_features(data.coffee(), 300)
    for apart in overlapped(
        lambda pixels: backbone.frame_features(pixels, 300), [data.coffee()] * 2
    ):
        np.testing.assert_equal(apart.heads, together.heads)
