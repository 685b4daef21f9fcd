# SPDX-License-Identifier: MIT
"""Tenants that want one device. test_turns.c has the arithmetic, and bench/shares the figures."""

import concurrent.futures
import threading

import numpy
import pytest

from support import calls, render_node, service, wire
from support.calls import dispatch

DEVICES = {"soft": {}, "i915": render_node.environment("tgllp", "i915"),
           "xe": render_node.environment("tgllp", "xe")}


def spin(zebind, second=False, **fields):
    """An endless run on every processor."""
    client = zebind.connect(second)
    client.load()
    gate = calls.Gate(client)
    client.send("Run", client.job({**gate.dispatch, "global": [256], "local": [1]}, **fields))
    return client, gate


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("size, local", [([40000], [7]), ([150, 131], [2, 3]),
                                         ([33, 30, 29], [2, 1, 2])], ids=["1d", "2d", "3d"])
def test_each_group_of_a_shared_launch_runs_once_and_knows_its_place(device, size, local):
    with service.started("", env=DEVICES[device]) as zebind:
        other, client = zebind.connect(second=True), zebind.connect()
        other.load()
        client.load()
        client.create("places", size=16 * int(numpy.prod(size)))
        survey = dispatch("survey", "places", 2, size=size, local=local)
        result = client.execute(survey, survey, read=["places"], profile=True)
        assert service.adds_up(other)

    groups = [numpy.arange(items) // each for items, each in zip(size + [1, 1], local + [1, 1])][:3]
    z, y, x = numpy.meshgrid(*reversed(groups), indexing="ij")
    expected = numpy.stack([x, y, z + groups[0][-1] + 1, numpy.full_like(x, 4)], axis=-1)
    assert result["buffers"]["places"] == expected.astype("<u4").tobytes()
    assert [each["dispatch"] for each in result["finished"]] == [0, 1]


def test_a_launch_goes_in_portions_only_while_a_gpu_is_shared():
    with service.started("", env={**DEVICES["xe"], "ZEBIND_DEBUG_BATCHES": "1"}) as zebind:
        client = zebind.connect()
        client.load()
        client.create("data", size=1 << 16)

        def batches():
            before = zebind.log().count("ran to its end")
            client.execute(dispatch("add", "data", 1, size=1 << 14, local=[8]))
            calls.wait_until(lambda: zebind.log().count("ran to its end") > before)
            zebind.status()
            return zebind.log().count("ran to its end") - before

        assert batches() == 1
        zebind.connect_with_entry(second=True)
        assert batches() > 1


def test_waiting_for_a_turn_is_no_strike_and_only_a_clients_own_timeout_counts_it():
    config = """
        defaults: {weight: 10000}
        tenants: [{socket: SECOND, weight: 1, run_time: 300ms, strikes: 1}]
    """
    with service.started(config) as zebind:
        _, heavy_gate = spin(zebind)
        heavy_gate.wait_until_reached()
        patient, gate = spin(zebind, second=True)
        strict, _ = spin(zebind, second=True, timeoutMs=300)
        assert strict.outcome() == "TimedOut"

        gate.open()
        heavy_gate.open()
        assert patient.outcome() == "ok"
        assert zebind.tenant(second=True)["strikes"] == 0


def test_a_run_that_waits_for_its_turn_can_be_cancelled():
    with service.started("tenants: [{socket: SECOND, weight: 10000}]") as zebind:
        spin(zebind, second=True)[1].wait_until_reached()
        client, gate = spin(zebind)
        gate.wait_until_reached()
        client.send("Cancel", {})
        assert client.outcomes(2) == ["Cancelled", "ok"]


def test_a_worker_that_takes_the_processors_outside_its_turn_is_stopped():
    """Parsing is on no account of the worker's own, but the kernel counts it."""
    with service.started("tenants: [{socket: SECOND, weight: 10000}]") as zebind:
        _, gate = spin(zebind, second=True)
        gate.wait_until_reached()
        client, entry = zebind.connect_with_entry()
        rubbish, done = wire.inline(bytes(4 << 20)), threading.Event()

        def keep_it_parsing():
            while not done.is_set():
                assert calls.failure(client.call, "Load", {"zebin": rubbish})[0] == "InvalidZebin"

        with concurrent.futures.ThreadPoolExecutor() as pool:
            parsing = pool.submit(keep_it_parsing)
            try:
                calls.wait_until(
                    lambda: service.process_fields(entry["workerPid"])["State"][0] == "T")
            finally:
                done.set()
            parsing.result(timeout=30)  # it is answered while the other tenant still spins
        gate.open()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("way", ["timeout", "cancel", "hang-up"])
def test_work_that_is_stopped_counts_as_time_on_the_device(device, way):
    with service.started("", env=DEVICES[device]) as zebind:
        client = zebind.connect()
        service.start_held_run(client, **({"timeoutMs": 100} if way == "timeout" else {}))
        if way == "cancel":
            client.send("Cancel", {})
        elif way == "hang-up":
            client.socket.close()
        calls.wait_until(lambda: zebind.tenant()["usage"]["deviceNs"] > 0)


def test_to_lower_run_time_gives_a_running_job_no_strike():
    with service.started() as zebind:
        client = zebind.connect()
        service.start_held_run(client, timeoutMs=500)
        zebind.reload("defaults: {run_time: 100ms}")
        assert client.outcome() == "TimedOut" and client.call("ListDevices")
        assert zebind.tenant()["strikes"] == 0
