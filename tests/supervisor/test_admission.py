"""Who is let in, and what each tenant may use."""

import contextlib
import os
import signal
import socket
import struct

import pytest

from support import calls, render_node, service
from support.calls import MIB


def refusal(client):
    return calls.exceeded_limit(client.call, "ListDevices")


def test_a_tenant_at_its_connection_limit_does_not_keep_another_out():
    with service.started("defaults: {connections: 2}\ntotal_connections: 3") as zebind:
        held = [zebind.connect_with_entry()[0] for _ in range(2)]
        name, why = calls.failure(zebind.connect().call, "ListDevices")
        assert (name, why["limit"]) == ("LimitExceeded", "connections")
        assert "tenant has reached its limit of 2" in why["message"]

        assert service.adds_up(zebind.connect(second=True))
        _, why = calls.failure(zebind.connect(second=True).call, "ListDevices")
        assert "daemon has reached its limit of 3" in why["message"]

        held[0].socket.close()
        calls.wait_until(lambda: zebind.tenant()["connections"] == 1)
        assert service.adds_up(zebind.connect())
        assert (zebind.tenant()["admitted"], zebind.tenant()["refused"]) == (3, 1)


def test_a_refused_client_can_finish_writing_and_read_the_reason():
    with service.started("tenants: [{socket: SECOND, allow: false}]") as zebind:
        client = zebind.connect(second=True)
        assert calls.exceeded_limit(client.call, "Load", {"zebin": "x" * MIB}) == "access"
        assert service.has_ended(client)
        assert "refused: the daemon's configuration" in zebind.log()


def test_a_flood_of_refusals_leaves_a_short_log_and_no_descriptors():
    with service.started("defaults: {allow: false}") as zebind:
        for _ in range(200):
            with zebind.connect() as client:
                assert refusal(client) == "access"
        calls.wait_until(lambda: len(os.listdir(f"/proc/{zebind.pid}/fd")) < 30)
        assert zebind.log().count("refused") < 50


def lingering_socket(stack):
    """One whose last close() waits an hour, for its peer to read."""
    server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    sender = socket.create_connection(server.getsockname())
    sender.setblocking(False)
    with contextlib.suppress(BlockingIOError):
        while True:
            sender.send(bytes(MIB))
    sender.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 3600))
    return sender


@pytest.mark.parametrize("refused", [True, False], ids=["refused", "gone"])
def test_a_descriptor_that_is_slow_to_close_does_not_stall_the_supervisor(refused):
    with service.started("tenants: [{socket: SECOND, allow: false}]") as zebind:
        calls.wait_until(lambda: len(zebind.spares()) == 2)
        service.freeze(zebind.pid)
        with zebind.connect(second=refused) as client, lingering_socket(zebind.clients) as slow:
            client.send("ListDevices", {}, fds=[slow.fileno()])
        os.kill(zebind.pid, signal.SIGCONT)
        calls.wait_until(lambda: any(tenant["socket"] in (zebind.socket, zebind.second_socket)
                                     for tenant in zebind.status()["tenants"]))
        assert zebind.status()["pid"] == zebind.pid


@service.needs_root
def test_users_and_groups():
    config = """
        defaults: {allow: false}
        tenants:
          - {user: 61003, allow: false}
          - {name: by-user, user: 61001}
          - {name: by-group, group: [61100, 61004]}
    """
    with service.started(config) as zebind:
        def connect(uid, groups=()):
            with service.acting_as(uid, groups):
                return zebind.connect()

        for client in (connect(61001), connect(61002, [7, 61100]), connect(61004)):
            assert service.adds_up(client)
        for client in (connect(61005, [7]), connect(61003, [61100]), zebind.connect()):
            assert refusal(client) == "access"
        rules = {tenant["uid"]: tenant["rule"] for tenant in zebind.status()["tenants"]}
        assert rules == {0: "defaults", 61001: "by-user", 61002: "by-group", 61003: "tenants[0]",
                         61004: "by-group", 61005: "defaults"}


def test_memory_is_shared_by_a_tenants_connections_and_comes_back():
    with service.started("defaults: {memory: 64MiB}\ntotal_memory: 96MiB") as zebind:
        first, second, other = zebind.connect(), zebind.connect(), zebind.connect(second=True)
        for client in (first, second, other):
            client.load()
        first.create("big", size=48 * MIB)
        _, why = calls.failure(second.create, "big", size=32 * MIB)
        assert why["limit"] == "memory" and "tenant's limit of 67108864" in why["message"]
        _, why = calls.failure(other.create, "big", size=56 * MIB)
        assert why["limit"] == "memory" and "the daemon has" in why["message"]
        assert 48 * MIB <= zebind.tenant()["memoryBytes"] <= zebind.tenant()["leasedBytes"]

        first.call("Release", {"buffers": ["big"]})
        calls.wait_until(lambda: zebind.tenant()["leasedBytes"] < 32 * MIB)
        second.create("big", size=32 * MIB)
        other.create("big", size=56 * MIB)

        zebind.clients.close()
        calls.wait_until(lambda: zebind.status()["leasedBytes"] == 0)


def test_run_time_and_strikes_for_hangs():
    config = "tenants: [{socket: SECOND, run_time: 200ms, strikes: 2}]"
    with service.started(config) as zebind:
        client = zebind.connect(second=True)
        assert client.call("ListDevices")["devices"][0]["maxTimeoutMs"] == 200
        client.load()
        endless = calls.Gate(client).dispatch
        assert calls.failure(client.execute, endless, timeoutMs=201)[0] == "LimitExceeded"
        assert calls.failure(client.execute, endless, timeoutMs=10)[0] == "TimedOut"
        assert zebind.tenant(second=True)["hangs"] == 0

        while not zebind.tenant(second=True)["hangs"]:
            assert calls.failure(client.execute, endless)[0] == "TimedOut"
        assert not zebind.tenant(second=True)["suspended"]
        assert calls.failure(client.execute, endless)[0] == "TimedOut"
        assert service.has_ended(client)
        assert refusal(zebind.connect(second=True)) == "strikes"
        assert service.adds_up(zebind.connect())

        zebind.reload(config.replace("strikes: 2", "strikes: 2, strike_period: 1ms"))
        assert zebind.connect(second=True).call("ListDevices")


@pytest.mark.parametrize("way", ["timeout", "cancel", "hang-up"])
def test_work_that_is_slow_to_stop_is_a_strike(way):
    """i915 waits for the endless group, here for 1.5 s, and so would a desktop."""
    node = render_node.environment("tgllp", "i915", "slow-stop,clock-speed=5")
    with service.started("defaults: {strikes: 1}", env=node) as zebind:
        client = zebind.connect()
        service.start_held_run(client, **({"timeoutMs": 500} if way == "timeout" else {}))
        if way == "cancel":
            client.send("Cancel", {})
        elif way == "hang-up":
            client.socket.close()
        calls.wait_until(lambda: zebind.tenant()["suspended"])
        assert zebind.tenant()["hangs"] == 1
        assert refusal(zebind.connect()) == "strikes"


@pytest.mark.parametrize("number, strikes", [(signal.SIGABRT, 1), (signal.SIGKILL, 0)])
def test_a_dead_worker_costs_one_connection(number, strikes):
    with service.started("defaults: {strikes: 1}") as zebind:
        neighbour = zebind.connect()
        gate = service.start_held_run(neighbour)
        victim, entry = zebind.connect_with_entry()

        os.kill(entry["workerPid"], number)
        assert service.has_ended(victim)
        zebind.wait_for_log(f"signal {number.value} ")
        assert f"connection {entry['id']} (uid {os.geteuid()}, pid {os.getpid()})" in zebind.log()
        gate.open()
        assert neighbour.outcome() == "ok"
        tenant = zebind.tenant()
        assert tenant["crashes"] == tenant["strikes"] == tenant["suspended"] == strikes


def test_low_priority_also_yields_the_processor():
    with service.started("tenants: [{socket: SECOND, priority: low}]") as zebind:
        normal, low = (
            os.getpriority(os.PRIO_PROCESS, zebind.connect_with_entry(second)[1]["workerPid"])
            for second in (False, True))
        assert low == min(normal + 10, 19)


def test_reload_changes_live_connections_and_a_bad_file_changes_nothing():
    with service.started("defaults: {run_time: 100s}") as zebind:
        def longest_ms(client):
            return client.call("ListDevices")["devices"][0]["maxTimeoutMs"]

        old = zebind.connect()
        assert longest_ms(old) == 100000
        zebind.reload("defaults: {run_time: 200s}")
        assert longest_ms(old) == longest_ms(zebind.connect()) == 200000

        zebind.reload("defaults:\n  run_time: 300s\n  memroy: 1G")
        assert 'zebind.yaml:3: unknown key "memroy"' in zebind.log()
        assert longest_ms(old) == longest_ms(zebind.connect()) == 200000

        zebind.reload("soft_devices: off")
        assert all(device["driver"] != "soft"
                   for device in zebind.connect().call("ListDevices")["devices"])
        assert service.adds_up(old)


def test_a_connection_that_is_no_longer_allowed_gets_the_lower_limits():
    with service.started("defaults: {run_time: 5s}") as zebind:
        client, _ = zebind.connect_with_entry()
        zebind.reload("defaults: {allow: false, memory: 8MiB, run_time: 1h}")
        assert calls.exceeded_limit(client.create, "big", size=16 * MIB) == "memory"
        assert client.call("ListDevices")["devices"][0]["maxTimeoutMs"] == 5000


def test_a_tenant_can_be_limited_to_some_devices():
    config = "soft_devices: on\ntenants: [{socket: SECOND, devices: [soft-skl, dg2]}]"
    with service.started(config, env=render_node.environment("tgllp", "i915")) as zebind:
        def open_nodes(entry):
            return len(os.listdir(f"/proc/{entry['workerPid']}/fd"))

        (free, free_entry), (limited, entry) = map(zebind.connect_with_entry, (False, True))
        assert free.call("ListDevices")["devices"][0]["driver"] == "i915"
        assert [device["name"] for device in limited.call("ListDevices")["devices"]] == [
            "soft-skl", "soft-dg2"]
        name, why = calls.failure(limited.load)
        assert name == "NoSuchDevice" and "limits this tenant" in why["message"]
        assert os.geteuid() or open_nodes(entry) < open_nodes(free_entry)
