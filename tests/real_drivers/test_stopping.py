# SPDX-License-Identifier: MIT
"""Runs that the client, the daemon or the driver cuts short."""

import time

import pytest

from real_drivers import remote
from support import calls
from support.calls import dispatch

both_kinds = pytest.mark.parametrize("yields", [True, False], ids=["short-groups", "endless-group"])


@both_kinds
def test_a_timeout(client, yields):
    hold = remote.Hold(client, yields)
    timeout_ms = 100
    while not hold.flags[4]:  # on a crowded host the time may be up before the run starts
        hold.send(timeoutMs=timeout_ms)
        assert client.outcome() == "TimedOut"
        timeout_ms *= 2
    hold.check_stopped(client)


@both_kinds
def test_a_cancel(client, yields):
    hold = remote.Hold(client, yields).start()
    client.send("Cancel", {})
    assert client.outcomes(2) == ["Cancelled", "ok"]
    hold.check_stopped(client)


@both_kinds
def test_a_hang_up(client, daemon, yields):
    hold = remote.Hold(client, yields).start()
    client.socket.close()
    remote.wait_until(lambda: not daemon.status()["connections"])
    other = daemon.connect()
    other.check_adding()  # the driver may still be stopping the run when its worker has gone
    hold.check_stopped(other)


@pytest.mark.only(lambda machine: machine.driver == "i915")
@pytest.mark.parametrize("stop", [lambda client: client.send("Cancel", {}),
                                  lambda client: client.socket.close()], ids=["cancel", "hang-up"])
def test_a_stop_that_holds_up_the_gpu_is_a_strike(client, daemon, stop):
    """i915 waits 7.5 s for a group to end, and a desktop is frozen for as long."""
    remote.Hold(client, yields=False).start()
    stop(client)
    daemon.connect().check_adding()
    remote.wait_until(lambda: daemon.status()["tenants"][0]["strikes"] == 1)


@pytest.mark.only(lambda machine: machine.driver == "xe")
def test_a_write_outside_all_buffers_is_a_fault(client):
    """i915 sends such a write to its scratch page."""
    assert calls.failure(client.execute, dispatch("poke", calls.UNMAPPED))[0] == "Fault"
    client.check_adding()


@both_kinds
def test_a_reset_is_a_fault_and_the_very_next_run_works(client, guest, yields):
    hold = remote.Hold(client, yields).start()
    guest.reset_gpu()
    assert client.outcome() == "Fault"
    client.check_adding()
    hold.check_stopped(client)


@pytest.mark.only(lambda machine: machine.driver == "xe")
def test_a_reset_spares_a_run_that_waits_for_its_turn(client, daemon, guest):
    client.check_adding()
    client.create("x", size=4)
    with guest.longest("timeslice_duration"):
        holder = daemon.connect()
        holder.load()
        remote.Hold(holder).start()
    client.send("Run", client.job(dispatch("add", "x", 7)))
    time.sleep(0.5)  # for the run to reach the driver; the test holds if it has not
    guest.reset_gpu()
    assert holder.outcome() == "Fault"
    assert client.outcome() == "ok"
    assert client.read("x") == calls.words(7)


def test_a_reset_spares_an_idle_client(client, daemon, guest):
    idle = daemon.connect()
    idle.check_adding()
    remote.Hold(client).start()
    guest.reset_gpu()
    assert client.outcome() == "Fault"
    idle.check_adding()
