import pytest


@pytest.fixture(scope="module")
def connection(daemon):
    """These tests leave nothing behind, so they can share one worker."""
    with daemon.connect() as opened:
        yield opened
