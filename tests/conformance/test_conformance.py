import pytest

from support import conformance, kernels


@pytest.mark.parametrize("build", kernels.BUILDS)
def test_every_case_gives_its_expected_values(daemon, build):
    assert conformance.failures(daemon, build, driver="soft") == {}
