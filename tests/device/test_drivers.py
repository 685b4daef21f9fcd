"""The daemon, confined, on i915 and xe as the strict render node plays them."""

import base64
import contextlib
import fcntl
import mmap
import os
import re
import time

import pytest

from support import conformance, daemon, kernels, render_node, wire

I915_BUILDS = "bdw-22 skl-22 icllp-22 tgllp-22 tgllp-26 dg2-22 dg2-26 mtl-26".split()
XE_BUILDS = "tgllp-22 tgllp-26 dg2-22 dg2-26 mtl-26 lnl-26 bmg-26 ptl-26 nvl-p-26 cri-26".split()
NO_LEAK = "0 handles, 0 mappings, 0 descriptors"

SOURCE = """
kernel void count(global int *total) { atomic_inc(total); }

kernel void await(global volatile int *words, int turn)
{
    do
        words[1] = turn;
    while (words[0] < turn);
}
"""

both_drivers = pytest.mark.parametrize("driver", ["i915", "xe"])


@contextlib.contextmanager
def on_node(product, driver, faults="", null=False, flags=()):
    """A daemon. Afterwards no call may have been refused, and nothing may be left over."""
    with daemon.started(*flags, env=render_node.environment(product, driver, faults, null)) as it:
        yield it
        wait_until(lambda: render_node.reports(it.log(), "leaked"))
        assert render_node.reports(it.log(), "refused") == []
        assert render_node.reports(it.log(), "outlived") == []
        assert set(render_node.reports(it.log(), "leaked")) == {NO_LEAK}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


class Client:
    """A connection with SOURCE loaded, and a shared buffer "words"."""

    def __init__(self, connection, build="tgllp-22"):
        self.connection = connection
        zebin = wire.inline(kernels.compile_source(SOURCE, build))
        self.program = connection.call("Load", {"zebin": zebin})["program"]
        with open(os.memfd_create("words", os.MFD_ALLOW_SEALING), "r+b") as file:
            file.truncate(4096)
            fcntl.fcntl(file, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
            self.words = memoryview(mmap.mmap(file.fileno(), 0)).cast("i")
            buffer = {"name": "words", "shared": True, "data": {"fd": 0}}
            connection.call("CreateBuffer", {"buffer": buffer}, [file.fileno()])

    def start_waiting(self, turns, **options):
        dispatches = [{"kernel": "await", "global": [1],
                       "args": [{"buffer": "words"}, {"integer": turn}]} for turn in turns]
        self.connection.send("Run", {"program": self.program, "dispatches": dispatches, **options})

    def check_counting(self):
        self.words[0] = 5
        dispatch = {"kernel": "count", "global": [100], "args": [{"buffer": "words"}]}
        self.connection.run({"program": self.program, "dispatches": [dispatch]})
        assert self.words[0] == 105


def error_of(function):
    with pytest.raises(wire.CallError) as caught:
        function()
    return caught.value.name.removeprefix("io.zebind.")


@pytest.mark.parametrize("driver, build", [("i915", build) for build in I915_BUILDS]
                         + [("xe", build) for build in XE_BUILDS])
def test_conformance(driver, build):
    flags = ["--allow-unpreemptible"] if build.startswith("bdw") else []
    with on_node(build.rsplit("-", 1)[0], driver, flags=flags) as running:
        assert conformance.failures(running, build, driver=driver) == {}


@pytest.mark.parametrize("build, driver, faults", [
    ("tgllp-22", "i915", "eintr"),
    ("tgllp-22", "xe", "eintr,no-userptr"),
    ("skl-22", "i915", "non-coherent"),
    ("skl-22", "i915", "no-llc,address-bits=32"),
    ("dg2-22", "i915", "small-bar,no-userptr"),
    ("dg2-22", "xe", "small-bar"),
    ("bmg-26", "xe", ""),
])
def test_shared_buffers_on_awkward_parts(build, driver, faults):
    target = build.rsplit("-", 1)[0]
    with on_node(target, driver, faults) as running, running.connect() as connection:
        client = Client(connection, build)
        client.check_counting()
        client.check_counting()


@both_drivers
def test_a_timeout_and_a_cancel_stop_the_gpu(driver):
    with on_node("tgllp", driver) as running, running.connect() as connection:
        client = Client(connection)
        client.start_waiting([1000], timeoutMs=50)
        assert error_of(connection.receive) == "TimedOut"
        client.check_counting()

        client.start_waiting([2000])
        wait_until(lambda: client.words[1] == 2000)
        connection.send("Cancel", {})
        assert error_of(connection.receive) == "Cancelled"
        connection.receive()
        client.check_counting()


@both_drivers
def test_a_hang_up_stops_the_gpu(driver):
    with on_node("tgllp", driver) as running, running.connect() as connection:
        client = Client(connection)
        client.start_waiting([1])
        wait_until(lambda: client.words[1] == 1)
    client.words[1] = 0
    time.sleep(0.02)
    assert client.words[1] == 0


@both_drivers
def test_device_time_comes_from_the_gpus_clock(driver):
    with on_node("tgllp", driver) as running, running.connect() as connection:
        client = Client(connection)
        start_ns = time.monotonic_ns()
        client.start_waiting([1])
        wait_until(lambda: client.words[1] == 1)
        time.sleep(0.05)
        client.words[0] = 1
        device_ns = connection.receive()["parameters"]["summary"]["deviceNs"]
        assert 50e6 <= device_ns <= time.monotonic_ns() - start_ns


@both_drivers
def test_a_buffer_over_4_gib_works_or_is_refused(driver, tmp_path):
    (tmp_path / "config").write_text("{total_memory: 8GiB, defaults: {memory: 8GiB}}")
    flags = ["--config", tmp_path / "config"]
    source = "kernel void mark(global uint *words, ulong i) { words[i] = 7; }"
    job = {"dispatches": [{"kernel": "mark", "global": [1],
                           "args": [{"buffer": "large"}, {"integer": 2**30 + 1}]}]}
    narrow, wide = (wire.inline(kernels.compile_source(source, options=options))
                    for options in ("", "-cl-intel-greater-than-4GB-buffer-required"))
    with on_node("tgllp", driver, flags=flags) as running, running.connect() as connection:
        def word_at(offset):
            reply = connection.call("ReadBuffer", {"name": "large", "offset": offset, "size": 4})
            return int.from_bytes(base64.b64decode(reply["chunks"][0]["base64"]), "little")

        connection.call("CreateBuffer", {"buffer": {"name": "large", "size": 2**32 + 8}})
        with pytest.raises(wire.CallError, match="greater-than-4GB"):
            connection.run({"zebin": narrow, **job})
        connection.run({"zebin": wide, **job})
        assert (word_at(4), word_at(2**32 + 4)) == (0, 7)


def test_long_dispatches_together_outlast_i915s_limit():
    """Six dispatches of 4 s against a limit of 20 s, with the clock sped up."""
    speed = 5
    with on_node("tgllp", "i915", f"clock-speed={speed}") as running, running.connect() as link:
        client = Client(link)
        client.start_waiting(range(1, 7))
        for turn in range(1, 7):
            wait_until(lambda: client.words[1] == turn)
            time.sleep(4 / speed)
            client.words[0] = turn
        link.receive()
        assert render_node.reports(running.log(), "timeout") == []


@both_drivers
@pytest.mark.parametrize("fault, errors", [
    ("hang=1", ["Fault"]),
    ("ban=1", ["Fault", "DeviceLost"]),
    ("unplug=1", ["DeviceLost"]),
])
def test_a_reset_is_never_a_success(driver, fault, errors):
    with on_node("tgllp", driver, fault) as running, running.connect() as connection:
        client = Client(connection)
        assert [error_of(client.check_counting) for _ in errors] == errors
        if "DeviceLost" not in errors:
            client.check_counting()


def test_a_run_that_xe_drops_during_a_reset_is_sent_again():
    with on_node("tgllp", "xe", "reset=1") as running, running.connect() as connection:
        client = Client(connection)
        assert error_of(client.check_counting) == "Fault"
        client.check_counting()
        client.check_counting()


def test_a_run_that_xe_drops_after_its_start_does_not_run_twice():
    with on_node("tgllp", "xe", "no-fence=1") as running, running.connect() as connection:
        client = Client(connection)
        assert error_of(client.check_counting) == "Fault"
        assert client.words[0] == 105
        client.check_counting()


def test_a_run_that_is_waiting_when_xe_resets_is_not_to_blame():
    with on_node("tgllp", "xe", "early-resets=2") as running, running.connect() as connection:
        Client(connection).check_counting()
        assert "hung" not in running.log()


def test_a_run_that_never_starts_is_not_sent_for_ever():
    with on_node("tgllp", "xe", "early-resets=1000") as running, running.connect() as connection:
        assert error_of(Client(connection).check_counting) == "Fault"


def test_a_cancelled_batch_that_runs_on_does_not_disturb_the_next():
    with on_node("tgllp", "xe", "slow-stop") as running, running.connect() as connection:
        client = Client(connection)
        client.start_waiting([3, 2000, 3000])
        wait_until(lambda: client.words[1] == 3)
        connection.send("Cancel", {})
        assert error_of(connection.receive) == "Cancelled"
        connection.receive()

        # This lets the first launch end, if it is still there. The second must never start.
        client.check_counting()
        time.sleep(0.4)
        assert client.words[1] == 3
        client.check_counting()


def test_debugging_logs_each_launch_as_a_batch_of_its_own():
    environment = {**render_node.environment("tgllp", "xe"), "ZEBIND_DEBUG_BATCHES": "1"}
    with daemon.started(env=environment) as running, running.connect() as connection:
        client = Client(connection)
        client.words[0] = 9
        client.start_waiting([7, 8, 9])
        connection.receive()
        wait_until(lambda: running.log().count("ran to its end") == 3)
        batches = running.log().split('of kernel "await"')[1:]
        assert [batch.count("GPGPU_WALKER") for batch in batches] == [1, 1, 1]
        assert [re.search(r"arg_byvalue.*: (\w+)", batch)[1] for batch in batches] == [
            "0x7", "0x8", "0x9"]


@pytest.mark.parametrize("driver, build", [("i915", "skl-22"), ("xe", "bmg-26")])
def test_a_job_passes_through_the_null_device(driver, build):
    case = next(conformance.cases(build))
    with on_node(build.rsplit("-", 1)[0], driver, null=True) as running, running.connect() as link:
        result = link.run({"zebin": wire.inline(case.zebin), **case.content["run"]})
        assert result["summary"]["device"] == "pci-0000:00:02.0"


def test_a_node_that_cannot_be_opened_is_an_error_and_no_fall_back():
    with daemon.started(env=render_node.environment("skl", faults="no-access")) as running:
        with running.connect() as connection:
            assert connection.call("ListDevices")["devices"] == []
            with pytest.raises(wire.CallError, match="NoSuchDevice.*renderD128"):
                Client(connection, "skl-22")
        assert 'join the group "render"' in running.log()
