"""Starting, stopping, and the workers in between."""

import contextlib
import fcntl
import os
import pathlib
import resource
import signal
import socket
import subprocess
import time

import pytest

from support import calls, paths, service

UNCONFINED = ["--no-confinement"] if paths.SANITIZED else []


@contextlib.contextmanager
def process(*command, **options):
    with subprocess.Popen([*command, *UNCONFINED], stderr=subprocess.PIPE, text=True,
                          **options) as started:
        try:
            yield started
        finally:
            started.kill()


def failure_to_listen(path):
    with process(paths.ZEBIND, "--socket", path) as zebind:
        assert zebind.wait(60) == 1
        return zebind.stderr.read()


def listening(path):
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(path))
    listener.listen()
    return listener


def activated(listener, *flags, env=None):
    """Starts the daemon as a service manager would."""
    script = 'exec 3<&0 </dev/null; export LISTEN_FDS=1 LISTEN_PID=$$; exec "$@"'
    return process("sh", "-c", script, "sh", paths.ZEBIND, *flags, stdin=listener,
                   env={**os.environ, **(env or {})})


def is_gone(pid):
    try:
        return service.process_fields(pid)["State"][0] == "Z"
    except OSError:
        return True


def test_a_stale_socket_is_replaced_and_a_live_one_is_not(tmp_path):
    path = tmp_path / "socket"
    listening(path).close()
    with process(paths.ZEBIND, "--socket", path) as first:
        assert "stale" in first.stderr.readline()
        assert any("listening" in line for line in first.stderr)
        assert "is in use" in failure_to_listen(path)
        with calls.Client(str(path)) as client:
            assert service.adds_up(client)
        first.terminate()
        assert first.wait(60) == 0
    assert not path.exists()


def test_paths_that_cannot_be_sockets(tmp_path):
    (tmp_path / "notes").write_text("precious")
    assert "is not a socket" in failure_to_listen(tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "precious"
    assert "1 to 107 bytes" in failure_to_listen(tmp_path / ("x" * 108))
    assert "No such file" in failure_to_listen(tmp_path / "a/b/socket")


def test_a_successors_socket_is_left_alone():
    with service.started() as zebind:
        os.unlink(zebind.socket)
        with listening(zebind.socket):
            zebind.daemon.process.terminate()
            assert zebind.daemon.process.wait(60) == 0
            assert os.path.exists(zebind.socket) and not os.path.exists(zebind.admin_socket)


def test_an_activated_socket_outlives_the_daemon(tmp_path):
    with listening(tmp_path / "socket") as listener:
        for _ in range(2):
            client = calls.Client(str(tmp_path / "socket"))
            with activated(listener, "--exit-when-idle", "--log-level", "error") as zebind:
                with client:
                    assert service.adds_up(client)
                assert (zebind.wait(60), zebind.stderr.read()) == (0, "")


def test_readiness_and_watchdog(tmp_path):
    manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    manager.bind(str(tmp_path / "notify"))
    manager.settimeout(60)
    env = {"NOTIFY_SOCKET": str(tmp_path / "notify"), "WATCHDOG_USEC": "40000"}
    with manager, listening(tmp_path / "socket") as listener, \
            activated(listener, "--config", "/dev/null", env=env) as zebind:
        states = iter(lambda: manager.recv(100), None)
        assert b"READY=1" in states
        assert [next(states) for _ in range(3)] == [b"WATCHDOG=1"] * 3
        zebind.terminate()
        assert b"STOPPING=1" in states
        assert zebind.wait(60) == 0


def test_on_stop_a_running_job_finishes_and_an_idle_connection_ends():
    with service.started("stop_grace: 10min") as zebind:
        busy, (idle, _) = zebind.connect(), zebind.connect_with_entry()
        gate = service.start_held_run(busy)
        zebind.daemon.process.terminate()
        assert service.has_ended(idle) and not os.path.exists(zebind.socket)
        calls.wait_until(lambda: len(zebind.status()["connections"]) == 1)
        gate.open()
        assert busy.outcome() == "ok" and service.has_ended(busy)
        assert zebind.daemon.process.wait(60) == 0


@pytest.mark.parametrize("grace, signals", [("50ms", 1), ("10min", 2)])
def test_the_grace_period_ends_by_time_or_by_a_second_signal(grace, signals):
    with service.started(f"stop_grace: {grace}") as zebind:
        busy = zebind.connect()
        service.start_held_run(busy)
        for _ in range(signals):
            zebind.daemon.process.send_signal(signal.SIGINT)
            zebind.wait_for_log("stopping")
        assert zebind.daemon.process.wait(60) == 0 and service.has_ended(busy)


def test_workers_die_with_the_supervisor():
    with service.started() as zebind:
        service.start_held_run(zebind.connect())
        workers = service.children(zebind.pid)
        zebind.daemon.process.kill()
        calls.wait_until(lambda: all(map(is_gone, workers)))


def test_a_worker_that_ignores_its_deadline_is_killed():
    with service.started("timeout_grace: 100ms") as zebind:
        client, entry = zebind.connect_with_entry()
        time.sleep(1.2)  # so that the supervisor has stopped watching, and must be woken
        service.start_held_run(client, timeoutMs=2000)
        service.freeze(entry["workerPid"])
        assert service.has_ended(client)
        zebind.wait_for_log("did not stop a run at the deadline")
        assert zebind.tenant()["hangs"] == 1


@pytest.mark.parametrize("number", [signal.SIGSTOP, signal.SIGKILL])
def test_a_client_survives_a_spare_that_fails_during_the_hand_over(number):
    with service.started("spare_workers: 1") as zebind:
        spares = []

        def one_spare_waits():
            spares[:] = service.children(zebind.pid)
            with contextlib.suppress(OSError):
                return (len(spares) == 1 and spares == zebind.spares()
                        and service.process_fields(spares[0])["State"][0] == "S")

        calls.wait_until(one_spare_waits)
        spare, = spares
        service.freeze(zebind.pid)  # so that it learns of the client first
        client = zebind.connect()
        client.send("ListDevices", {})
        os.kill(spare, number)
        os.kill(zebind.pid, signal.SIGCONT)
        assert client.outcome() == "ok"


def test_a_daemon_whose_first_worker_fails_exits(tmp_path):
    env = {**service.PROBE_ENVIRONMENT, "PROBE_FAIL_IF": str(tmp_path)}
    with process(paths.ZEBIND, "--socket", tmp_path / "socket", env=env) as zebind:
        assert zebind.wait(60) == 1 and "exited with status 1" in zebind.stderr.read()
    assert not (tmp_path / "socket").exists()


def test_clients_are_told_while_workers_fail_and_are_served_afterwards(tmp_path):
    env = {**service.PROBE_ENVIRONMENT, "PROBE_FAIL_IF": str(tmp_path / "fail")}
    with service.started(env=env) as zebind:
        (tmp_path / "fail").touch()
        zebind.reload("")
        assert calls.exceeded_limit(zebind.connect().call, "ListDevices") == "workers"
        calls.wait_until(lambda: not zebind.spares())
        (tmp_path / "fail").unlink()
        assert service.adds_up(zebind.connect())
        calls.wait_until(lambda: len(zebind.spares()) == 2)


@pytest.mark.parametrize("limit, room", [(400, 102), (80, 18)])
def test_a_shortage_of_descriptors_is_a_stated_limit_that_can_be_reached(tmp_path, limit, room):
    def lower_limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, limit))

    (tmp_path / "config").write_text("defaults: {connections: 1000}")
    with process(paths.ZEBIND, "--socket", tmp_path / "socket", "--config", tmp_path / "config",
                 preexec_fn=lower_limit) as zebind, contextlib.ExitStack() as stack:
        assert any(f"leaves room for {room} connections" in line for line in zebind.stderr)
        for _ in range(min(room, 20)):
            assert stack.enter_context(calls.Client(str(tmp_path / "socket"))).call("ListDevices")


def test_a_log_that_nobody_reads_holds_up_nobody(tmp_path):
    with process(paths.ZEBIND, "--socket", tmp_path / "socket", "--log-level", "debug") as zebind:
        assert any("listening" in line for line in zebind.stderr)
        fcntl.fcntl(zebind.stderr, fcntl.F_SETPIPE_SZ, 4096)
        for _ in range(60):
            with calls.Client(str(tmp_path / "socket"), timeout=20) as client:
                assert client.call("ListDevices")
        assert any("connection 60 " in line for line in zebind.stderr)


def test_an_idle_daemon_sleeps():
    with service.started() as zebind:
        assert service.adds_up(zebind.connect())

        def wake_ups():
            time.sleep(1.1)
            with contextlib.suppress(OSError):  # a worker that is leaving
                return [service.process_fields(task.name)["voluntary_ctxt_switches"]
                        for pid in (zebind.pid, *service.children(zebind.pid))
                        for task in pathlib.Path(f"/proc/{pid}/task").iterdir()]

        counts = [wake_ups()]
        calls.wait_until(lambda: counts.append(wake_ups()) or counts[-2] == counts[-1] is not None)
