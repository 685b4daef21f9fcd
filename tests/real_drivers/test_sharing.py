# SPDX-License-Identifier: MIT
"""Two clients at once, between whom the driver divides the GPU."""

from real_drivers import remote
from support import calls
from support.calls import dispatch, message, words


def test_two_clients_keep_their_own_memory(daemon):
    clients = {amount: daemon.connect() for amount in (3, 1000)}
    for client in clients.values():
        client.load()
        client.create("x", size=1024)
    for amount, client in clients.items():
        client.pipeline(*[message("Run", client.job(dispatch("add", "x", amount, size=256)))] * 20)
    for amount, client in clients.items():
        assert client.outcomes(20) == ["ok"] * 20
        assert client.read("x") == words(20 * amount) * 256


def test_a_run_is_preempted_between_groups(client, daemon, guest):
    hold = remote.Hold(client).start()
    other = daemon.connect()
    for _ in range(3):
        other.check_adding()
        hold.wait_until_running()
    hold.finish()
    hold.check_that_each_group_ran_once()
    assert not guest.kernel_log.tells_of_a_reset()


def test_a_group_that_does_not_yield_is_reset_and_the_other_client_goes_on(client, daemon, guest):
    remote.Hold(client, yields=False).start()
    daemon.connect().check_adding()
    assert calls.failure(client.receive)[0] == "Fault"
    assert guest.kernel_log.tells_of_a_reset()
    client.check_adding()
