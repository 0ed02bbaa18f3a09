"""Settings for every test, and an empty memory whose engine knows things by their colour."""

import signal
import sys
import threading

import pytest
from hypothesis import settings

from showtell import Memory
from testbed.colours import install_engine

# The same examples on every run, and no failure from a busy machine.
settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")

# A shell's background job ignores Ctrl-C, and so would the programs that tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)
# So with hangups under `nohup`. A handler ignores them too, and no program inherits a handler.
if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)


@pytest.fixture(scope="session", autouse=True)
def _keep_pytorch_to_the_tests_that_are_marked(pytestconfig):
    yield
    if "not torch" in pytestconfig.option.markexpr:
        assert "torch" not in sys.modules, "A test imported PyTorch. Mark it with `torch`."


@pytest.fixture(autouse=True)
def _keep_off_the_developers_own_memory(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("SHOWTELL_MEMORY", str(tmp_path_factory.mktemp("default") / "memory.db"))


@pytest.fixture(autouse=True)
def _let_no_connection_log_into_the_next_test(monkeypatch):
    """Closing waits only a moment for one, and on a busy machine it may outlive that."""
    earlier = set(threading.enumerate())
    yield
    for thread in set(threading.enumerate()) - earlier:
        if thread.name in ("showtell camera", "showtell reader") and thread.is_alive():
            thread.join(30)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "memory.db"


@pytest.fixture
def engine(monkeypatch):
    return install_engine(monkeypatch)


@pytest.fixture
def memory(path, engine):
    with Memory(path) as memory:
        yield memory
