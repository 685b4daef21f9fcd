"""The admin socket."""

import os
import socket

import pytest

from support import calls, paths, service, wire


@pytest.fixture
def zebind():
    with service.started() as running:
        yield running


def test_status_counts_what_live_and_ended_connections_did(zebind):
    client, entry = zebind.connect_with_entry()
    assert (entry["uid"], entry["pid"], entry["running"]) == (os.geteuid(), os.getpid(), False)
    assert "device" not in entry

    assert service.adds_up(client) and service.adds_up(client)
    assert calls.failure(client.execute, calls.dispatch("poke", calls.UNMAPPED))[0] == "Fault"
    client.create("kept", size=8 * calls.MIB)
    status = zebind.status()
    entry, = status["connections"]
    usage = entry["usage"]
    assert (usage["runs"], usage["failedRuns"], usage["dispatches"]) == (3, 1, 2)
    assert usage["deviceNs"] > 0 and status["memoryBytes"] == entry["memoryBytes"] >= 8 * calls.MIB
    assert [device["name"] for device in status["devices"]] == [
        device["name"] for device in client.call("ListDevices")["devices"]]

    client.socket.close()
    calls.wait_until(lambda: not zebind.status()["connections"])
    status = zebind.status()
    device = next(device for device in status["devices"] if device["name"] == entry["device"])
    assert status["usage"] == device["usage"] == zebind.tenant()["usage"] == usage
    assert status["memoryBytes"] == status["leasedBytes"] == device["connections"] == 0


def test_kill_ends_only_what_matches_and_is_no_strike(zebind):
    victim, entry = zebind.connect_with_entry()
    service.start_held_run(victim)
    assert zebind.status()["connections"][0]["running"]
    neighbour, _ = zebind.connect_with_entry()
    other, other_entry = zebind.connect_with_entry(second=True)

    assert zebind.admin("Kill", connection=entry["id"]) == {"killed": [entry["id"]]}
    assert service.has_ended(victim)
    assert zebind.admin("Kill", pid=os.getpid(), socket=zebind.second_socket) == {
        "killed": [other_entry["id"]]}
    assert service.has_ended(other) and service.adds_up(neighbour)
    assert zebind.tenant()["strikes"] == 0


@pytest.mark.parametrize("method, parameters, error", [
    ("Kill", {}, "InvalidParameter"),
    ("Kill", {"uid": None}, "InvalidParameter"),
    ("Kill", {"uid": -1}, "InvalidParameter"),
    ("Kill", {"uid": "0"}, "InvalidParameter"),
    ("Kill", {"uid": os.geteuid(), "user": 1}, "InvalidParameter"),
    ("Kill", {"uid": os.geteuid() + (1 << 32)}, "NoSuchConnection"),
    ("Status", {"all": True}, "InvalidParameter"),
    ("Restart", {}, "MethodNotFound"),
])
def test_a_bad_call_kills_nobody(zebind, method, parameters, error):
    client, _ = zebind.connect_with_entry()
    with wire.Connection(zebind.admin_socket) as admin:
        assert calls.failure(admin.call, f"io.zebind.admin.{method}", parameters)[0] == error
    assert client.call("ListDevices")


def test_the_interface_is_on_the_admin_socket_alone(zebind):
    assert calls.failure(zebind.connect().call, "io.zebind.admin.Status")[0] == "InterfaceNotFound"
    with wire.Connection(zebind.admin_socket) as admin:
        reply = admin.call("org.varlink.service.GetInterfaceDescription",
                           {"interface": "io.zebind.admin"})
    assert reply["description"] == (paths.ROOT / "proto/io.zebind.admin.varlink").read_text()


def test_stalled_admin_connections_hold_up_nobody(zebind):
    for _ in range(40):
        stalled = zebind.clients.enter_context(wire.Connection(zebind.admin_socket))
        stalled.socket.sendall(b'{"method":"io.zebind.admin.Status"}\0' * 100 + b'{"meth')
    assert zebind.status()["pid"] == zebind.pid and service.adds_up(zebind.connect())


def test_pipelined_calls_are_all_answered_after_a_half_close(zebind):
    with wire.Connection(zebind.admin_socket) as admin:
        admin.socket.sendall(b'{"method":"io.zebind.admin.Status","oneway":true}\0rubbish\0'
                             + b'{"method":"io.zebind.admin.Status"}\0' * 200)
        admin.socket.shutdown(socket.SHUT_WR)
        assert calls.failure(admin.receive)[0] == "InvalidJob"
        assert all(admin.receive()["parameters"]["pid"] == zebind.pid for _ in range(200))
        assert service.has_ended(admin)


@service.needs_root
def test_other_users_are_kept_out_by_the_mode_and_by_the_daemon(zebind):
    with service.acting_as(61001), pytest.raises(PermissionError):
        zebind.status()
    os.chmod(zebind.admin_socket, 0o666)
    with service.acting_as(61001):
        assert calls.failure(zebind.status)[0] == "PermissionDenied"
