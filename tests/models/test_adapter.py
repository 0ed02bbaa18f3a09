"""The shipped adapter, and the script that fits it."""

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import load_file
from skimage import data

from showtell.demo import backdrops
from showtell.demo.scenes import Scene
from showtell.demo.solids import Pose
from showtell.demo.things import CAN, MUG
from showtell.models.backbone import Backbone, load_backbone
from showtell.models.weights import ADAPTED, DINOV2, weights_from_hub
from showtell.vision.clustering import unit
from showtell.vision.resize import resize


def test_instance_features_hold_a_turned_thing_and_part_its_recoloured_twin():
    def seen(thing, room, turn, channels=(0, 1, 2)):
        pixels = Scene(room(168, 168)[..., channels]).place(thing, 84, 84, 120, Pose(turn)).pixels
        tokens = load_backbone(adapted=True).features(pixels[..., channels], 12, 12)
        return unit(tokens.instance[4:8, 5:7].mean(axis=(0, 1)))

    mug = seen(MUG, backdrops.study, 0)
    turned = mug @ seen(MUG, backdrops.shelves, 35)
    assert turned > 0.12 + mug @ seen(MUG, backdrops.study, 0, (2, 1, 0))
    assert turned > 0.15 + mug @ seen(CAN, backdrops.study, 0)


@pytest.mark.torch
@pytest.mark.parametrize(("int8", "least"), [(False, 0.999), (True, 0.95)])
def test_graph_sees_what_the_trained_network_sees(int8, least):
    import torch

    from scripts.adapter.network import Network

    network = Network(load_file(weights_from_hub(DINOV2)), torch.device("cpu"))
    network.load(dict(np.load(ADAPTED.adapter)))
    pixels = resize(data.coffee(), 16 * 14, 11 * 14)
    (expected,) = network(torch.from_numpy(pixels).permute(2, 0, 1)[None].contiguous() / 255)
    tokens = Backbone(None, "cpu", int8, adapted=True).features(pixels, 11, 16)
    for own, theirs in zip(
        (tokens.patches, tokens.instance, tokens.outline), expected, strict=True
    ):
        cosines = (unit(own.reshape(11 * 16, -1)) * unit(theirs[0].detach().numpy())).sum(axis=1)
        assert cosines.mean() > least


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    import torch

    from scripts.adapter.sprites import Mix, Photographs, make_bank
    from scripts.packets import Packets

    pool = tmp_path_factory.mktemp("pool")
    (pool / "packets").mkdir()
    rooms = [data.coffee(), data.astronaut(), data.chelsea(), data.rocket()]
    for number, room in enumerate(rooms):
        Image.fromarray(resize(room, 120, 160)).save(pool / f"packets/1234567{number}.jpg")
    mask = np.pad(np.full((80, 60), 255, np.uint8), 20)
    things = [np.dstack([resize(room, 100, 120), mask]) for room in rooms]
    packets = Packets(pool, pool, held_out=False)
    photos = Photographs(rooms, [], [[[x] for x in things]], things, packets)
    return make_bank(photos, Mix(1, 1, 1, 1, 1), 3, torch.device("cpu"))


@pytest.mark.torch
@pytest.mark.slow
def test_hidden_thing_has_no_negative_share_which_would_make_the_loss_no_number(bank):
    import torch

    from scripts.adapter.scenes import Composer

    torch.manual_seed(0)
    cast = torch.arange(16)
    assert Composer(bank).crops(cast.repeat(2), cast, (8, 8)).shares.min() == 0


@pytest.mark.torch
@pytest.mark.slow
def test_training_moves_every_weight_and_the_decoder_exports(bank):
    import torch

    from scripts.adapter.decoder import Decoder
    from scripts.adapter.network import Network
    from scripts.fit_adapter import FURTHER, train
    from showtell.models.session import Session

    torch.manual_seed(0)
    network, decoder = Network(load_file(weights_from_hub(DINOV2)), torch.device("cpu")), Decoder()
    before = {name: part.detach().clone() for name, part in network.learned().items()}
    run = FURTHER._replace(steps=2, families=1, crop_grids=[(7, 8)], room_grids=[(8, 9)])
    assert len(list(train(network, decoder, bank, run))) == 2
    for name, after in network.learned().items():
        assert after.isfinite().all() and (after != before[name]).any(), name

    names, channels = ("outline", "response", "offsets", "elongation"), (64, 1, 2, 1)
    inputs = {name: torch.randn(1, n, 9, 13) for name, n in zip(names, channels, strict=True)}
    inputs["pixels"] = torch.rand(1, 3, 36, 52)
    session = Session(lambda: np.frombuffer(decoder.as_onnx(), np.uint8), "cpu")
    logits = session.run(**{name: one.numpy() for name, one in inputs.items()})["logits"]
    np.testing.assert_allclose(logits, decoder(**inputs).detach(), atol=1e-3)
    (again := Decoder()).load(decoder.as_onnx())
    assert again(**inputs).equal(decoder(**inputs))
