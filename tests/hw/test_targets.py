"""The product table agrees with Intel's compiler about every target."""

import pytest

from support import daemon, kernels, wire

ONLY_IN_22 = "Gen8", "Gen9", "Gen11"


@pytest.fixture(scope="module")
def running():
    with daemon.started() as started:
        yield started


def targets(running, old):
    with running.connect() as connection:
        devices = connection.call("ListDevices")["devices"]
    chosen = [each["target"] for each in devices
              if each["driver"] == "soft" and (each["generation"] in ONLY_IN_22) == old]
    assert chosen
    return chosen


def device_for(running, build, **parameters):
    zebin = wire.inline(kernels.compile_source("kernel void k() {}", build))
    with running.connect() as connection:
        return connection.call("Load", {"zebin": zebin, **parameters})["device"]


def test_a_product_family_is_accepted_by_its_products(running):
    for target in targets(running, old=True):
        assert device_for(running, f"{target}-22", device=f"soft-{target}") == f"soft-{target}"


def test_an_ip_version_selects_its_own_product(running):
    for target in targets(running, old=False):
        assert device_for(running, f"{target}-26") == f"soft-{target}"
