import pytest

from support import daemon as daemons


@pytest.fixture(scope="package")
def daemon():
    """More host threads than most machines that run the tests have processors."""
    with daemons.started("--soft-threads", "3") as running:
        yield running
