# SPDX-License-Identifier: MIT
"""The daemon and the clients of tests/support, with their sockets and files in a guest."""

import contextlib
import fcntl
import mmap
import os
import pathlib
import select
import socket
import subprocess
import tempfile
import time

from real_drivers.guest import INTEL_CURRENT, GuestDied
from support import calls, compiler, kernels, paths, wire

SOURCE = pathlib.Path(__file__).with_name("kernels.cl").read_text()

# Longer than any step takes on a crowded host. Only a test that fails waits for it.
PATIENCE_S = 120
# The daemon is as patient, so that a slow guest does not look like a hang to it.
CONFIG = f"""
defaults: {{default_run_time: {PATIENCE_S}s}}
timeout_grace: {PATIENCE_S}s
"""


def wait_until(condition):
    """It asks seldom, since each question takes the guest's one processor from its work."""
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def compilers():
    """A configuration with both of Intel's compilers, where a guest has them."""
    return compiler.both_versions().replace(str(paths.INTEL_CURRENT_ROOT), INTEL_CURRENT)


def builds(product):
    return [build for build in kernels.BUILDS if build.startswith(f"{product}-")]


def zebin(product):
    return kernels.compile_source(SOURCE, builds(product)[0])


class Client(calls.Client):
    def __init__(self, guest, path):
        self.guest = guest
        self.pending = bytearray()
        self.socket = guest.make(socket.socket, socket.AF_UNIX)
        self.socket.settimeout(2 * PATIENCE_S)
        self.socket.connect(path)

    def load(self):
        return super().load(zebin=wire.inline(zebin(self.guest.machine.product)))

    @contextlib.contextmanager
    def memfd(self, data):
        """A descriptor and a mapping, of a file that cannot shrink."""
        fd = self.guest.call(os.memfd_create, "test", os.MFD_ALLOW_SEALING)
        self.guest.call(os.pwrite, fd, data, 0)
        self.guest.call(fcntl.fcntl, fd, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
        yield fd, self.guest.make(mmap.mmap, fd, 0)
        self.guest.call(os.close, fd)

    def share(self, name, data, **fields):
        """The file is whole pages, which every driver can use in place."""
        padding = bytes(-len(data) % mmap.PAGESIZE)
        with self.memfd(data + padding) as (fd, mapping):
            buffer = {"name": name, "shared": True, "data": {"fd": 0}, **fields}
            self.call("CreateBuffer", {"buffer": buffer}, [fd])
            return mapping

    def has_reply(self):
        readable, _, _ = self.guest.call(select.select, [self.socket.fileno()], [], [], 0)
        return bool(self.pending or readable)

    def check_adding(self):
        if self.program is None:
            self.load()
        buffers = [{"name": "sum", "data": wire.inline(calls.words(40, 1))}]
        result = self.execute(calls.dispatch("add", "sum", 2, size=2), buffers=buffers,
                              read=["sum"])
        assert result["buffers"]["sum"] == calls.words(42, 3)


class Hold:
    """A run that stays on the GPU for as long as a test likes.

    One that `yields` is many short groups, between which the driver can preempt it.
    """

    GROUPS = 1 << 15

    def __init__(self, client, yields=True):
        self.client = client
        self.flags = client.share("flags", calls.words(0, 0))
        client.create("visits", size=4 * self.GROUPS)
        self.dispatch = (calls.dispatch("hold_in_turns", "flags", "visits", size=self.GROUPS,
                                        local=[1]) if yields else calls.dispatch("hold", "flags"))

    def send(self, **fields):
        self.client.send("Run", self.client.job(self.dispatch, **fields))

    def start(self):
        self.send()
        self.wait_until_running()
        return self

    def wait_until_running(self):
        self.flags[4] = 0
        wait_until(lambda: self.flags[4] or self.client.has_reply())
        assert self.flags[4], self.client.receive()

    def check_stopped(self, client):
        """A run that was still alive would get a turn before the last of the client's jobs."""
        self.flags[4] = 0
        client.check_adding()
        client.check_adding()
        assert not self.flags[4]

    def finish(self):
        self.flags[0] = 1
        self.client.receive()

    def check_that_each_group_ran_once(self):
        assert self.client.read("visits") == calls.words(1) * self.GROUPS


class Daemon:
    def __init__(self, guest):
        self.guest = guest
        self.folder = guest.call(tempfile.mkdtemp)
        self.socket = f"{self.folder}/socket"
        self.clients = contextlib.ExitStack()
        self.process = None

    def connect(self, second=False):
        """The connection is closed at the end, if the test has not done it. The second socket's
        clients are another tenant."""
        return self.clients.enter_context(Client(self.guest, self.socket + "2" * second))

    def log(self):
        return self.guest.path(self.folder, "log").read_text(errors="replace")

    def status(self):
        with Client(self.guest, f"{self.folder}/admin") as admin:
            return admin.call("io.zebind.admin.Status")


@contextlib.contextmanager
def daemon(guest, config=CONFIG):
    """Its log is printed at the end, for pytest to show if the test has failed."""
    it = Daemon(guest)
    guest.path(it.folder, "config").write_text(config)
    command = (f"exec {paths.ZEBIND} --socket socket --socket socket2 --admin-socket admin "
               "--config config 2>>log")
    guest.path(it.folder, "log").touch()
    process = it.process = guest.make(subprocess.Popen, command, shell=True, cwd=it.folder, env={})
    try:
        wait_until(lambda: "offer" in it.log() or process.poll() is not None)
        assert process.poll() is None
        yield it
    finally:
        with contextlib.suppress(GuestDied):
            it.clients.close()
            process.terminate()
            process.wait(PATIENCE_S)
            print(it.log(), end="")
