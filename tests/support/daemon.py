"""A daemon that lasts for a `with` block."""

import contextlib
import os
import pathlib
import subprocess
import tempfile
import time

from support import paths, wire

SANITIZER_REPORTS = ("ERROR: AddressSanitizer", "ERROR: LeakSanitizer", "runtime error:")


class Daemon:
    def __init__(self, folder, process):
        self.folder = pathlib.Path(folder)
        self.socket = str(self.folder / "socket")
        self.process = process

    def connect(self, **options):
        return wire.Connection(self.socket, **options)

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def wait_until_listening(self):
        deadline = time.monotonic() + 60
        while True:
            try:
                with self.connect():
                    return
            except OSError:
                assert self.process.poll() is None and time.monotonic() < deadline, self.log()
                time.sleep(0.005)


@contextlib.contextmanager
def started(*flags, env=None, confined=not paths.SANITIZED):
    """`env` adds to the environment. LeakSanitizer cannot work in a confined worker."""
    with tempfile.TemporaryDirectory() as folder, open(f"{folder}/log", "w") as log:
        command = [paths.ZEBIND, "--socket", f"{folder}/socket", *flags]
        command += [] if confined else ["--no-confinement"]
        process = subprocess.Popen(command, env={**os.environ, **(env or {})}, stderr=log)
        daemon = Daemon(folder, process)
        try:
            daemon.wait_until_listening()
            yield daemon
        finally:
            process.terminate()
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
        assert not any(report in daemon.log() for report in SANITIZER_REPORTS), daemon.log()
