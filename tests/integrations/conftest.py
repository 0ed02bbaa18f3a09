import pytest

from showtell import Memory
from testbed.colours import RED, picture


@pytest.fixture
def memory(engine):
    """Knows "keys", which are red."""
    with Memory() as memory:
        memory.teach("keys", picture(RED))
        yield memory
