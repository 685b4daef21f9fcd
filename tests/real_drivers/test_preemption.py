# SPDX-License-Identifier: MIT
"""Groups that never end by themselves, and are preempted in mid-thread."""

import signal

import pytest

from real_drivers import remote
from support.calls import Queue, dispatch, words

pytestmark = pytest.mark.only(lambda machine: machine.can_save_threads)


@pytest.fixture
def daemon(guest):
    """On a crowded host, even a group that can yield may take over 640 ms to. And a survey may
    be overdue, so that it takes a reload to get the routines."""
    def has_routines():
        surveys = running.log().count("compiling with")
        if "system routines" in running.log():
            return running.connect().call("ListDevices")["devices"][0]["preemption"] == "mid-thread"
        if surveys > running.log().count("reloaded"):
            running.process.send_signal(signal.SIGHUP)
        return False

    with (guest.longest("preempt_timeout"),
          remote.daemon(guest, remote.CONFIG + remote.compilers()) as running):
        remote.wait_until(has_routines)
        yield running


def test_short_jobs_overtake_an_endless_group_which_goes_on_unharmed(client, daemon, guest):
    hold = remote.Hold(client)
    client.create("values", words(*range(64)))
    hold.dispatch = dispatch("hold_values", "flags", "values", size=64, local=[64])
    hold.start()
    for other in daemon.connect(), daemon.connect(second=True):
        for _ in range(2):
            other.check_adding()
            hold.wait_until_running()
    hold.finish()
    assert client.read("values") == words(*(1000 * item + 63 - item for item in range(64)))
    assert not guest.kernel_log.tells_of_a_reset()
    assert [tenant["strikes"] for tenant in daemon.status()["tenants"]] == [0, 0]


def test_endless_groups_of_two_queues_take_turns_and_one_outlives_the_other(client):
    """They would overwrite each other in one save area."""
    queues = {name: Queue(client) for name in ("first", "second")}
    flags = {name: client.share(name, words(0, 0)) for name in queues}

    def wait_until_both_run():
        for each in flags.values():
            each[4] = 0
        remote.wait_until(lambda: all(each[4] for each in flags.values()))

    for name, queue in queues.items():
        queue.submit(dispatch("hold", name))
    wait_until_both_run()
    client.call("Cancel", {"queue": queues["first"].id})
    assert queues["first"].wait(1)["failure"]["error"] == "Cancelled"
    client.send("Run", client.job(dispatch("hold", "first")))
    wait_until_both_run()

    for each in flags.values():
        each[0] = 1
    assert client.outcome() == "ok"
    assert queues["second"].wait(1) == {"ended": 1}
