import pytest

from support import daemon as daemons

collect_ignore = ["real_drivers"]  # ./dev real-drivers names this folder


@pytest.fixture(scope="module")
def daemon():
    """One daemon for a test file, with the default settings."""
    with daemons.started() as running:
        yield running


@pytest.fixture
def connection(daemon):
    with daemon.connect() as opened:
        yield opened
