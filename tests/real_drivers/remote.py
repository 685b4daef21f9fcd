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

from real_drivers.guest import GuestDied
from support import calls, kernels, paths, wire

SOURCE = pathlib.Path(__file__).with_name("kernels.cl").read_text()

# Longer than any step takes on a crowded host. Only a test that fails waits for it.
PATIENCE_S = 180
# A run ends by itself, or by a timeout that its test gives.
CONFIG = f"defaults: {{default_run_time: {PATIENCE_S}s}}\n"


def wait_until(condition):
    """It asks seldom, since each question takes the guest's one processor from its work."""
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def builds(product):
    return [build for build in kernels.BUILDS if build.startswith(f"{product}-")]


class Client(calls.Client):
    def __init__(self, guest, path):
        self.guest = guest
        self.pending = bytearray()
        self.socket = guest.make(socket.socket, socket.AF_UNIX)
        self.socket.settimeout(2 * PATIENCE_S)
        self.socket.connect(path)

    def load(self):
        zebin = kernels.compile_source(SOURCE, builds(self.guest.machine.product)[0])
        return super().load(zebin=wire.inline(zebin))

    @contextlib.contextmanager
    def memfd(self, data):
        """A descriptor and a mapping, of a file that cannot shrink."""
        fd = self.guest.call(os.memfd_create, "test", os.MFD_ALLOW_SEALING)
        self.guest.call(os.pwrite, fd, data, 0)
        self.guest.call(fcntl.fcntl, fd, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
        yield fd, self.guest.make(mmap.mmap, fd, 0)
        self.guest.call(os.close, fd)

    def share(self, name, data):
        """The file is whole pages, which every driver can use in place."""
        padding = bytes(-len(data) % mmap.PAGESIZE)
        with self.memfd(data + padding) as (fd, mapping):
            buffer = {"name": name, "shared": True, "data": {"fd": 0}}
            self.call("CreateBuffer", {"buffer": buffer}, [fd])
            return mapping

    def has_reply(self):
        readable, _, _ = self.guest.call(select.select, [self.socket.fileno()], [], [], 0)
        return bool(self.pending or readable)

    def check_adding(self):
        buffers = [{"name": "sum", "data": wire.inline(calls.words(40, 1))}]
        result = self.execute(calls.dispatch("add", "sum", 2, size=2), buffers=buffers,
                              read=["sum"])
        assert result["buffers"]["sum"] == calls.words(42, 3)


class Daemon:
    def __init__(self, guest):
        self.guest = guest
        self.folder = guest.call(tempfile.mkdtemp)
        self.socket = f"{self.folder}/socket"
        self.clients = contextlib.ExitStack()

    def connect(self):
        """The connection is closed at the end, if the test has not done it."""
        return self.clients.enter_context(Client(self.guest, self.socket))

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
    command = f"exec {paths.ZEBIND} --socket socket --admin-socket admin --config config 2>>log"
    guest.path(it.folder, "log").touch()
    process = guest.make(subprocess.Popen, command, shell=True, cwd=it.folder, env={})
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
