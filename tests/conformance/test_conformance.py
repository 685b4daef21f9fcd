import pytest

from support import conformance, kernels
from support import daemon as daemons


@pytest.mark.parametrize("build", kernels.BUILDS)
def test_every_case_gives_its_expected_values(daemon, build):
    assert conformance.failures(daemon, build, driver="soft") == {}


@pytest.mark.parametrize("build", kernels.BUILDS)
def test_and_so_it_does_in_convoys(build):
    """The cases are too small to repay compiling, so they would all run in gangs."""
    with daemons.started(env={"ZEBIND_DEBUG_CONVOYS": "always"}) as daemon:
        assert conformance.failures(daemon, build, driver="soft") == {}
