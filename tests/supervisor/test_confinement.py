"""What a worker cannot do, and what one connection cannot see of another."""

import os
import re
import subprocess

import pytest

from support import calls, kernels, render_node, service, wire

PROBES = """open open-in-thread stat truncate exec unlink kill tgkill sigqueue set-owner renice
            trace fork socket socketpair connect ioctl map-code set-dumpable set-limit""".split()

PEEK = """
kernel void peek(global uint *out, ulong address) { out[0] = *(global uint *)address; }

kernel void swap_local(global uint *data)
{
    volatile local uint shared[64];
    uint i = get_local_id(0), old = shared[i];
    shared[i] = data[i];
    data[i] = old;
}
"""


def probe(folder, confined):
    """Returns each probe's outcome, from a real worker that has just been given a client."""
    (folder / "file").write_text("untouched")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        env = {**service.PROBE_ENVIRONMENT,
               "PROBE_FILE": str(folder / "file"), "PROBE_PID": str(bystander.pid)}
        with service.started(env=env, confined=confined) as zebind:
            assert service.adds_up(zebind.connect())
            zebind.wait_for_log("probing is over")
            first = zebind.log().partition("probing is over")[0]
            connection = re.search(r"connection \d+ (?=.*probe: )", first)[0]
            return dict(re.findall(rf"{connection}.*probe: (\S+): (\w+)", zebind.log()))


def test_a_worker_is_confined_before_its_first_read(tmp_path):
    assert probe(tmp_path, confined=True) == dict.fromkeys(PROBES, "EPERM")
    assert (tmp_path / "file").read_text() == "untouched"


def test_the_probes_get_through_without_confinement(tmp_path):
    failures = {"exec": "EACCES", "trace": "ESRCH", "connect": "EINVAL"}
    assert probe(tmp_path, confined=False) == {**dict.fromkeys(PROBES, "ok"), **failures}


def test_turning_confinement_off_is_loud():
    with service.started(confined=False) as zebind:
        assert "CONFINEMENT IS OFF" in zebind.log() and not zebind.status()["confined"]


def test_the_state_of_a_confined_worker():
    with service.started(confined=True) as zebind:
        client, entry = zebind.connect_with_entry()
        assert service.adds_up(client)
        worker = f"/proc/{entry['workerPid']}"
        for thread in os.listdir(f"{worker}/task"):
            fields = service.process_fields(thread)
            assert (fields["Seccomp"], fields["NoNewPrivs"]) == ("2", "1")
            assert int(fields["CapPrm"], 16) & ~(1 << 23) == 0  # CAP_SYS_NICE
        with open(f"{worker}/limits") as limits:
            assert re.search(r"Max core file size +0 +0", limits.read())
        assert os.stat(f"{worker}/environ").st_uid == 0  # the mark of an undumpable process


@service.needs_root
def test_a_worker_holds_no_socket_but_its_own_two():
    with service.started(confined=True) as zebind:
        zebind.connect_with_entry()
        folder = f"/proc/{zebind.connect_with_entry()[1]['workerPid']}/fd"
        kinds = [os.readlink(f"{folder}/{fd}").split(":")[0] for fd in os.listdir(folder)]
        assert kinds.count("socket") == 2 and not any(zebind.daemon.folder.name in k for k in kinds)


@service.needs_root
def test_a_worker_holds_no_io_uring():
    """libuv opens one from 1.45 on, if it can, and a ring's operations pass by the filter."""
    with service.started(confined=True) as zebind:
        client, entry = zebind.connect_with_entry()
        assert service.adds_up(client)
        folder = f"/proc/{entry['workerPid']}/fd"
        names = [os.readlink(f"{folder}/{fd}") for fd in os.listdir(folder)]
        assert "anon_inode:[eventpoll]" in names and "anon_inode:[io_uring]" not in names


@pytest.mark.parametrize("driver", ["i915", "xe"])
def test_the_kernel_drivers_work_in_confinement(driver):
    with service.started(env=render_node.environment("tgllp", driver), confined=True) as zebind:
        assert service.adds_up(zebind.connect())
        assert [device["driver"] for device in zebind.status()["devices"]] == [driver]


@pytest.mark.parametrize("env", [{}, render_node.environment("tgllp")], ids=["soft", "i915"])
def test_a_new_connection_never_sees_an_earlier_ones_data(env):
    secret = calls.words(0x5EC2E7) * 64
    peek = {"zebin": wire.inline(kernels.compile_source(PEEK))}
    with service.started(env=env) as zebind:
        def prepare(contents):
            client = zebind.connect()
            client.load()
            client.create("secret", contents, size=len(secret))
            client.create("out", size=8)
            client.execute(calls.dispatch("locate", "out", "secret"))
            address = int.from_bytes(client.read("out"), "little")
            client.execute(calls.dispatch("count", "out"))
            return client, address, client.call("Load", peek)["program"]

        def swap_local(client, program, contents):
            buffers = [{"name": "data", "data": wire.inline(contents)}]
            swap = calls.dispatch("swap_local", "data", size=64, local=[64], program=program)
            return client.execute(swap, buffers=buffers, read=["data"])["buffers"]["data"]

        def sees_nothing():
            client, own_address, program = prepare(None)
            assert client.read("secret") == bytes(len(secret))
            assert client.read("out", size=4) == calls.words(101)
            assert secret[:4] not in swap_local(client, program, bytes(len(secret)))

            # Address spaces are alike, so the same address holds this connection's own zeros.
            assert own_address == address
            client.execute(calls.dispatch("peek", "out", address, program=program))
            return client.read("out", size=4) == bytes(4)

        earlier, address, program = prepare(secret)
        swap_local(earlier, program, secret)
        assert sees_nothing()
        earlier.socket.close()
        assert sees_nothing()
