import os
import subprocess
import sys

import numpy as np
import pytest
from onnx import parser

from showtell import ModelError
from showtell.models import session
from showtell.models.devices import DEVICES
from showtell.models.session import Session

PROGRAM = """if True:
    import os, signal, sys, numpy
    from onnx import parser
    from showtell.models.session import Session

    model = parser.parse_model('''<ir_version: 9, opset_import: ["": 17]>
        square (float[256, 256] x) => (float[256, 256] y) { y = MatMul(x, x) }''')
    session = Session(lambda: numpy.frombuffer(model.SerializeToString(), "uint8"), "cpu")
    ones = numpy.ones((256, 256), "float32")
    session.run(x=ones)
    if child := os.fork():
        sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    signal.alarm(60)  # A hung child must not outlive the test.
    print(session.run(x=ones)["y"].max())
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_child_can_run_its_parents_network_and_exit(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], text=True) == "256.0\n"


@pytest.fixture
def accelerator(monkeypatch):
    """Stands the CPU in for every provider. Notes what ONNX Runtime is asked, in order."""
    asked, runtime = [], session._runtime()

    class Pretender(runtime.InferenceSession):
        def __init__(self, model, options, providers, **more):
            asked.extend(providers)
            super().__init__(model, options, ["CPUExecutionProvider"], **more)
            self.get_providers = lambda: [name for name, _ in providers]

    offered = [device.name for device in DEVICES.values()]
    monkeypatch.setattr(runtime, "get_available_providers", lambda: offered)
    monkeypatch.setattr(runtime, "InferenceSession", Pretender)
    monkeypatch.setattr(runtime, "preload_dlls", lambda: print(asked.append("preload")))
    return asked


def doubling():
    model = parser.parse_model("""<ir_version: 9, opset_import: ["": 17]>
        twice (float[2] x) => (float[2] y) { y = Add(x, x) }""")
    return np.frombuffer(model.SerializeToString(), np.uint8)


def test_cuda_from_pip_is_loaded_first_and_prints_nothing_among_the_answers(accelerator, capsys):
    Session(doubling, "cuda")
    assert accelerator == ["preload", ("CUDAExecutionProvider", {})]
    assert capsys.readouterr().out == ""


def test_core_ml_is_asked_for_the_format_that_has_a_transformers_layers(accelerator):
    Session(doubling, "coreml")
    assert accelerator == [("CoreMLExecutionProvider", {"ModelFormat": "MLProgram"})]


def test_accelerator_that_fails_in_a_run_gives_a_message(accelerator):
    with pytest.raises(ModelError, match='"directml" failed'):
        Session(doubling, "directml").run(x=np.ones(3, np.float32))
