# SPDX-License-Identifier: MIT
"""Each test runs on each chosen machine, where one boot serves test after test."""

import collections
import contextlib
import fnmatch
import itertools

import pytest

from real_drivers import guest as guests
from real_drivers import remote
from real_drivers.matrix import MACHINES
from support import paths


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="only the machines that CI runs")
    parser.addoption("--machine", action="append", metavar="GLOB",
                     help="only the machines that match: " + ", ".join(map(str, MACHINES)))


def pytest_configure(config):
    config.addinivalue_line("markers", "only(predicate): the machines that a test applies to")
    config.addinivalue_line("markers", "boot(**options): the test needs a guest with these options")
    config.pluginmanager.register(Tally())


def is_chosen(machine, options):
    return ((machine.quick or not options.quick)
            and any(fnmatch.fnmatch(str(machine), glob) for glob in options.machine or "*"))


def pytest_collection_modifyitems(config, items):
    def machine_of(item):
        return item.callspec.params["machine"]

    def applies(item):
        return (is_chosen(machine_of(item), config.option)
                and all(mark.args[0](machine_of(item)) for mark in item.iter_markers("only")))

    items[:] = sorted(filter(applies, items), key=lambda item: MACHINES.index(machine_of(item)))
    for item in items:
        item.user_properties.append(("machine", str(machine_of(item))))


class Tally:
    """Ends the output with the counts for each machine, and their sum."""

    def __init__(self):
        self.passed = collections.defaultdict(dict)

    def pytest_runtest_logreport(self, report):
        tests = self.passed[dict(report.user_properties)["machine"]]
        tests[report.nodeid] = tests.get(report.nodeid, True) and report.passed

    def pytest_unconfigure(self, config):
        def counts(outcomes):
            return f"{outcomes.count(True)} passed, {outcomes.count(False)} failed"

        if self.passed and not hasattr(config, "workerinput"):
            rows = {str(machine): list(self.passed[str(machine)].values()) for machine in MACHINES}
            for machine, outcomes in rows.items():
                if outcomes:
                    print(f"{machine:26}{counts(outcomes)}")
            print(counts(sum(rows.values(), [])))


@pytest.fixture(scope="session", params=[
    pytest.param(machine, id=str(machine), marks=pytest.mark.xdist_group(str(machine)))
    for machine in MACHINES])
def machine(request):
    return request.param


@pytest.fixture(scope="session")
def live_guest(machine):
    """A function that gives the machine's guest. It boots another if the last will not do."""
    boots = itertools.count(1)
    guest = its_options = None

    def get(options):
        nonlocal guest, its_options
        if options != its_options or guest.is_spent:
            stack.close()
            its_options = None
            folder = paths.BUILD / f"guests/{machine}/{next(boots)}"
            guest = stack.enter_context(guests.booted(machine, folder, **options))
            its_options = options
        return guest

    with contextlib.ExitStack() as stack:
        yield get


@pytest.fixture
def guest(live_guest, request):
    """The test fails if the kernel complains."""
    guest = live_guest(request.node.get_closest_marker("boot", pytest.mark.boot).kwargs)
    yield guest
    guest.kernel_log.check()


@pytest.fixture
def daemon(guest):
    with remote.daemon(guest) as running:
        yield running


@pytest.fixture
def client(daemon):
    """A confined connection, with kernels.cl loaded on the real driver."""
    client = daemon.connect()
    assert client.load()["device"] == f"pci-{guests.PCI_ADDRESS}"
    assert daemon.status()["confined"]
    return client
