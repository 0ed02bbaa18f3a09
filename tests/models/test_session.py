import os
import subprocess
import sys

import pytest

PROGRAM = """if True:
    import os, signal, sys, numpy
    from onnx import parser
    from showtell.models.session import Session

    model = parser.parse_model('''<ir_version: 9, opset_import: ["": 17]>
        square (float[256, 256] x) => (float[256, 256] y) { y = MatMul(x, x) }''')
    session = Session(numpy.frombuffer(model.SerializeToString(), "uint8"), "cpu")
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
