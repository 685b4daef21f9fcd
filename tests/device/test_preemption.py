# SPDX-License-Identifier: MIT
"""Preemption in mid-thread, on a render node that keeps asking each batch to yield."""

import contextlib
import fcntl
import os
import pathlib
import re
import shutil
import subprocess

import pytest

from support import calls, compiler, conformance, kernels, paths, render_node, service, wire
from support.calls import MIB, Queue, dispatch, fill, words

PRODUCTS = ["lnl", "bmg", "ptl", "nvl-p", "cri"]
LUNAR_LAKE_AREA = 60 * MIB  # and a little more
# How long the node waits for a batch to yield: where it should, and where it cannot.
PATIENT_MS, HASTY_MS = 60_000, 20

# The compiler forbids preemption in the short kernels of a program that has no loop.
SHORT = "kernel void add(global uint *data) { data[get_global_id(0)]++; }"

SOURCE = """
kernel void wipe(ulong address) { *(global ulong2 *)address = 0; }

kernel void hold(volatile global uint *flags)
{
    do
        flags[1] = 1;
    while (!flags[0]);
}

/* It also does in a kernel that divides doubles. */
kernel void hold_dividing(volatile global uint *flags)
{
    for (double x = 1; !flags[0]; x++)
        flags[1] = 1 + 1e9 / x;
}

/* Each group keeps values in registers and SLM while it waits for the next, or for the client. */
kernel void relay(volatile global uint *flags, global uint *out, volatile global uint *done)
{
    local uint shared[64];
    uint group = get_group_id(0), own = get_global_id(0) * 3;

    shared[get_local_id(0)] = own;
    if (get_local_id(0) == 0 && group + 1 < get_num_groups(0))
        while (!done[group + 1])
            ;
    else if (get_local_id(0) == 0)
        while (!flags[0])
            flags[1] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] += own + shared[63 - get_local_id(0)];
    done[group] = 1;
}
"""


@contextlib.contextmanager
def on_node(config="", product="lnl", wait_ms=PATIENT_MS, **env):
    if "compilers:" not in config:
        config += "\n" + compiler.both_versions()
    env |= render_node.environment(product, "xe", f"contended={wait_ms}")
    with service.started(config, env=env) as running:
        yield running
        assert render_node.reports(running.log(), "refused") == []


def connect(running, product="lnl"):
    client = running.connect()
    client.load(zebin=wire.inline(kernels.compile_source(SOURCE, f"{product}-26")))
    return client


def yields(running):
    return len(render_node.reports(running.log(), "yielded"))


@contextlib.contextmanager
def yielding(running, gate):
    """Around the start of work that the gate holds, and which must yield before that is opened."""
    gate.flags[:] = words(0, 0)
    before = yields(running)
    yield
    gate.wait_until_reached()
    calls.wait_until(lambda: yields(running) > before)
    gate.open()


def check_yields(running, client, gate):
    with yielding(running, gate):
        client.send("Run", client.job(gate.dispatch))
    assert client.outcome() == "ok"


def check_runs_a_loop(client):
    client.create("open", words(1, 0))
    client.execute(dispatch("hold", "open"))
    assert client.read("open") == words(1, 1)


def areas_held(running):
    return running.tenant()["memoryBytes"] // LUNAR_LAKE_AREA


def devices(running):
    return subprocess.check_output([paths.ZEBINCTL, "--socket", running.socket, "devices"],
                                   text=True)


@pytest.mark.parametrize("product", PRODUCTS)
def test_groups_that_wait_for_each_other_yield_and_lose_nothing(product):
    with on_node(product=product) as running:
        assert re.search(r"xe .* mid-thread +(images )?fp64 dpas\n$", devices(running))
        client = connect(running, product)
        gate = calls.Gate(client)
        client.create("out", size=4 * 256)
        client.create("done", size=4 * 4)
        with yielding(running, gate):
            client.send("Run", client.job(dispatch("relay", "gate", "out", "done", size=256,
                                                   local=[64])))
        assert client.outcome() == "ok"
        assert client.read("out") == words(*(3 * (item + (item ^ 63)) for item in range(256)))


def test_conformance_among_interruptions():
    with on_node(product="bmg") as running:
        assert conformance.failures(running, "bmg-26", driver="xe") == {}


@pytest.mark.parametrize("config, reason", [
    ("compilers: []", "no compiler for it, and so no system routine"),
    ("defaults: {mid_thread_preemption: false}", "configuration turns that off"),
    ("defaults: {memory: 200MiB}", "over a quarter of this tenant's memory"),
], ids=["no-compiler", "turned-off", "small-limit"])
def test_without_it_jobs_run_and_an_endless_group_is_reset(config, reason):
    with on_node(config) as running:
        assert re.search(f" group +images.*\npci-.* is not preempted in mid-thread: .*{reason}",
                         devices(running))
        check_runs_a_loop(connect(running))
        assert areas_held(running) == 0
    with on_node(config, wait_ms=HASTY_MS) as running:
        client = connect(running)
        name, failure = calls.failure(client.execute, calls.Gate(client).dispatch)
        assert name == "Fault" and "in mid-thread" in failure["message"]


def test_a_compiler_with_no_routine_is_named(tmp_path):
    ocloc = shutil.copy(paths.BUILD / "tests/compiler/rogue-ocloc", tmp_path)
    (tmp_path / "libigc.so.2").write_text("damaged")
    with on_node(f"compilers: [{{ocloc: {ocloc}, libraries: {tmp_path}}}]") as running:
        assert "the daemon's compiler has no system routine for it" in devices(running)
        assert re.search(f"no system routine comes with {ocloc} for lnl.*libigc", running.log())
        check_runs_a_loop(connect(running))


def test_a_kernel_that_forbids_it_does_not_yield():
    with on_node(wait_ms=HASTY_MS) as running:
        client = connect(running)
        calls.Gate(client)
        job = dispatch("hold_dividing", "gate"), dispatch("hold", "gate")
        assert calls.failure(client.execute, *job)[0] == "Fault"
        assert yields(running) == 0


def test_each_queue_gets_an_area_when_it_needs_one_and_idleness_frees_them():
    with on_node() as running:
        client = connect(running)
        gate, first, second = calls.Gate(client), Queue(client), Queue(client)
        client.create("x", size=64)
        short = client.call("Load", {"zebin": wire.inline(kernels.compile_source(SHORT, "lnl-26"))})
        first.finish(fill("x", words(1), 64), dispatch("add", "x", program=short["program"]))
        assert areas_held(running) == 0

        for count, queue in enumerate((first, second), 1):
            queue.submit(gate.dispatch)
            calls.wait_until(lambda: areas_held(running) == count)
        calls.wait_until(lambda: yields(running) >= 2)
        gate.open()
        assert first.wait(2) == {"ended": 2} and second.wait(1) == {"ended": 1}
        calls.wait_until(lambda: areas_held(running) == 0)


def test_a_prepared_run_follows_its_queues_area():
    with on_node() as running:
        client = connect(running)
        gate = calls.Gate(client)
        prepared = client.call("Prepare", client.job(gate.dispatch))
        for _ in range(2):
            calls.wait_until(lambda: areas_held(running) == 0)
            with yielding(running, gate):
                client.send("Replay", {"prepared": prepared["prepared"]})
            assert client.outcome() == "ok"


def test_an_area_makes_way_for_a_buffer():
    with on_node("defaults: {memory: 256MiB}") as running:
        client = connect(running)
        check_yields(running, client, calls.Gate(client))
        client.create("large", size=240 * MIB)
        check_runs_a_loop(client)


@pytest.mark.parametrize("config", ["defaults: {memory: 256MiB}",
                                    "total_memory: 256MiB\ndefaults: {memory: 1GiB}"])
def test_areas_leave_a_quarter_of_the_memory_to_other_connections(config):
    with on_node(config) as running:
        clients = [connect(running) for _ in range(4)]
        gates = [calls.Gate(client) for client in clients]
        for client, gate in zip(clients, gates):
            client.send("Run", client.job(gate.dispatch))
            gate.wait_until_reached()
        assert areas_held(running) == 3
        running.connect().create("x", size=56 * MIB)
        for client, gate in zip(clients, gates):
            gate.open()
            assert client.outcome() == "ok"


def test_a_kernel_that_damages_the_routine_costs_its_own_queue_one_run():
    with on_node(wait_ms=3000, ZEBIND_DEBUG_BATCHES="1") as running:
        client, other = connect(running), connect(running)
        gate = calls.Gate(client)
        check_yields(running, client, gate)
        gate.flags[0] = 0
        address = int(re.search(r"system_routine\W+(0x\w+)", running.log())[1], 16)
        outcome = calls.failure(client.execute, dispatch("wipe", address), gate.dispatch)
        assert outcome[0] == "Fault"
        check_yields(running, client, gate)
        check_yields(running, other, calls.Gate(other))


def test_no_worker_can_change_the_routines():
    with on_node() as running:
        running.connect().call("ListDevices")
        [file] = [fd for fd in pathlib.Path(f"/proc/{running.pid}/fd").iterdir()
                  if "routines" in os.path.realpath(fd)]
        with file.open("rb") as routines:
            seals = fcntl.F_SEAL_WRITE | fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_GROW
            assert fcntl.fcntl(routines, fcntl.F_GET_SEALS) & seals == seals


def test_a_reload_turns_it_off_for_open_connections():
    with on_node() as running:
        client = connect(running)
        check_yields(running, client, calls.Gate(client))
        running.reload("defaults: {mid_thread_preemption: false}\n" + compiler.both_versions())
        calls.wait_until(lambda: client.call("ListDevices")["devices"][0]["preemption"] == "group")
        check_runs_a_loop(client)
        assert areas_held(running) == 0
