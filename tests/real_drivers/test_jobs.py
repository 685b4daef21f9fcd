# SPDX-License-Identifier: MIT
"""Jobs that end well."""

from real_drivers import remote
from support import conformance


def test_the_first_job(client, machine):
    (device,) = client.call("ListDevices")["devices"]
    assert (device["target"], device["driver"]) == (machine.product, machine.driver)
    client.check_adding()


def test_conformance(daemon, machine):
    for build in remote.builds(machine.product):
        assert conformance.failures(daemon, build, driver=machine.driver) == {}, build


def test_the_self_test(daemon, guest):
    print(guest.run("zebinctl --require-hardware selftest", ZEBIND_SOCKET=daemon.socket))
