import pytest

from support import daemon as daemons


@pytest.fixture(scope="package", params=["never", "always"], ids=["gangs", "convoys"])
def daemon(request):
    """More host threads than most machines that run the tests have processors."""
    with daemons.started("--soft-threads", "3",
                         env={"ZEBIND_DEBUG_CONVOYS": request.param}) as running:
        yield running
