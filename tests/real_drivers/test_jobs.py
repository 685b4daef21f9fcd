# SPDX-License-Identifier: MIT
"""Jobs that end well."""

import json

from real_drivers import remote
from support import conformance


def test_the_first_job(client, machine):
    (device,) = client.call("ListDevices")["devices"]
    assert (device["target"], device["driver"]) == (machine.product, machine.driver)
    client.check_adding()


def test_conformance(daemon, machine):
    for build in remote.builds(machine.product):
        assert conformance.failures(daemon, build, driver=machine.driver) == {}, build


def test_the_self_test_passes_and_needs_no_reset(daemon, guest):
    """A desktop would freeze until the reset."""
    report = json.loads(guest.run("zebinctl --require-hardware --json selftest",
                                  ZEBIND_SOCKET=daemon.socket))
    assert {check["result"] for check in report["checks"]} == {"ok"}
    assert not guest.kernel_log.tells_of_a_reset()
