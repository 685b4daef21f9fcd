"""A daemon as its operator has it: with a configuration file, an admin socket and signals."""

import contextlib
import json
import os
import pathlib
import shutil
import signal
import tempfile

import pytest

from support import calls, daemon, paths, wire

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to act as other users")

PROBE_ENVIRONMENT = {"LD_PRELOAD": str(paths.BUILD / "tests/supervisor/libprobe.so"),
                     "ASAN_OPTIONS": "verify_asan_link_order=0"}


def all_compilers(current_products="mtl:"):
    """A configuration in which Intel's current compiler, if it is here, takes what 22.43 cannot."""
    root = paths.INTEL_CURRENT_ROOT
    current = [{"products": current_products, "ocloc": str(ocloc),
                "libraries": str(root / "usr/lib/x86_64-linux-gnu")}
               for ocloc in root.glob("usr/bin/ocloc-*")]
    return json.dumps({"compilers": [*current[:1], {"ocloc": shutil.which("ocloc")}]})


def children(pid):
    found = []
    for stat in pathlib.Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == pid:
                found.append(int(stat.parent.name))
    return found


def process_fields(pid, file="status"):
    lines = pathlib.Path(f"/proc/{pid}/{file}").read_text().splitlines()
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}


def kibibytes(fields, *keys):
    return sum(int(fields[key].split()[0]) for key in keys)


def freeze(pid):
    os.kill(pid, signal.SIGSTOP)
    calls.wait_until(lambda: process_fields(pid)["State"][0] in "TZ")


def has_ended(client):
    try:
        return client.socket.recv(1) == b""
    except ConnectionResetError:
        return True


def adds_up(client):
    """Runs a small job, on a program that it loads if need be, and checks the result."""
    if client.program is None:
        client.load()
    buffers = [{"name": "sum", "data": wire.inline(calls.words(40, 1))}]
    result = client.execute(calls.dispatch("add", "sum", 2, size=2), buffers=buffers, read=["sum"])
    return result["buffers"]["sum"] == calls.words(42, 3)


def start_held_run(client, **fields):
    """Returns the gate that keeps the run on the device."""
    client.load()
    gate = calls.Gate(client)
    client.send("Run", client.job(gate.dispatch, **fields))
    gate.wait_until_reached()
    return gate


@contextlib.contextmanager
def acting_as(uid, groups=()):
    """The primary group has the uid's number."""
    own_groups, own_gid = os.getgroups(), os.getegid()
    os.setgroups(groups)
    os.setegid(uid)
    os.seteuid(uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(own_gid)
        os.setgroups(own_groups)


class Service:
    """Listens on two sockets, so that one uid can be two tenants."""

    def __init__(self, folder):
        self.config = folder / "zebind.yaml"
        self.socket = str(folder / "first")
        self.second_socket = str(folder / "second")
        self.admin_socket = str(folder / "admin")
        self.daemon = None
        self.clients = contextlib.ExitStack()

    @property
    def pid(self):
        return self.daemon.process.pid

    def log(self):
        return self.daemon.log()

    def wait_for_log(self, text, count=1):
        calls.wait_until(lambda: self.log().count(text) >= count)

    def configure(self, text):
        """SECOND stands for the second socket's path."""
        self.config.write_text(text.replace("SECOND", self.second_socket))

    def reload(self, text):
        before = self.log().count("reloaded")
        self.configure(text)
        os.kill(self.pid, signal.SIGHUP)
        self.wait_for_log("reloaded", before + 1)

    def connect(self, second=False):
        """The connection is closed at the end, if the test has not done it."""
        path = self.second_socket if second else self.socket
        return self.clients.enter_context(calls.Client(path))

    def admin(self, method, **parameters):
        with wire.Connection(self.admin_socket) as connection:
            return connection.call(f"io.zebind.admin.{method}", parameters)

    def status(self):
        return self.admin("Status")

    def tenant(self, second=False):
        socket = self.second_socket if second else self.socket
        return next(tenant for tenant in self.status()["tenants"] if tenant["socket"] == socket)

    def connect_with_entry(self, second=False):
        """A new client, and its entry in the status."""
        client = self.connect(second)
        client.call("ListDevices")
        return client, max(self.status()["connections"], key=lambda entry: entry["id"])

    def spares(self):
        workers = children(self.pid)
        return sorted(set(workers) - {entry["workerPid"] for entry in self.status()["connections"]})


@contextlib.contextmanager
def started(config="", *flags, **options):
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name).resolve()
        folder.chmod(0o755)
        service = Service(folder)
        service.configure(config)
        flags += ("--config", service.config, "--admin-socket", service.admin_socket,
                  "--socket", service.socket, "--socket", service.second_socket)
        with daemon.started(*flags, **options) as service.daemon, service.clients:
            service.wait_for_log("offer")
            yield service
