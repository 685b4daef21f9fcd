import pytest

from support import calls
from support import daemon as daemons


@pytest.fixture(scope="session")
def worker_daemon():
    with daemons.started() as running:
        yield running


@pytest.fixture
def fresh(worker_daemon):
    """A connection that has no device yet."""
    with calls.Client(worker_daemon.socket) as opened:
        yield opened


@pytest.fixture
def client(fresh):
    """A connection with the kernels loaded, and a buffer "x" of four zero words."""
    fresh.load()
    fresh.create("x", size=16)
    return fresh


@pytest.fixture
def gate(client):
    return calls.Gate(client)
