import numpy as np
import pytest

from showtell import Coach, Frame
from showtell.demo import backdrops
from showtell.demo.scenes import Scene
from showtell.demo.solids import Pose
from showtell.demo.things import DUCK


def advice_on(size=190, swing=130, turn=60, period=3.0, light=1.0):
    coach, room = Coach(), backdrops.study()
    for time in np.arange(0, 2, 1 / 12):
        phase = np.sin(2 * np.pi * time / period)
        scene = Scene(room).place(DUCK, 320 + swing * phase, 250, size, Pose(turn * phase, 16))
        advice = coach.advise(Frame.of((scene.pixels * light).astype(np.uint8), time=time))
    return advice


@pytest.mark.parametrize(
    ("advice", "wave"),
    [
        ("good", {}),
        ("too dark", {"light": 0.15}),
        ("too fast", {"period": 0.9, "swing": 200}),
        ("move it", {"swing": 0, "turn": 0}),
        ("closer", {"size": 50}),
        ("turn it", {"turn": 0}),
    ],
)
def test_each_fault_of_a_wave_gets_its_own_advice(advice, wave):
    assert advice_on(**wave) == advice


def test_camera_may_change_its_picture_size_midway():
    coach = Coach()
    for index, shape in enumerate([(48, 64, 3)] * 4 + [(64, 48, 3)] * 4):
        advice = coach.advise(Frame.of(np.full(shape, 128, np.uint8), time=index))
    assert advice == "move it"
