"""Calls and their parts, for tests of the protocol. The kernels are tests/worker/kernels.cl."""

import base64
import fcntl
import json
import mmap
import os
import struct
import time

import pytest

from support import kernels, paths, wire

MIB = 1 << 20
UNMAPPED = 0x7654_3210_0000


def zebin(build="tgllp-22"):
    source = (paths.ROOT / "tests/worker/kernels.cl").read_text()
    return kernels.compile_source(source, build, "-cl-std=CL2.0 -cl-kernel-arg-info")


def words(*values):
    return struct.pack(f"<{len(values)}I", *values)


def argument(value):
    if isinstance(value, dict):
        return value
    return {{str: "buffer", int: "integer", float: "real"}[type(value)]: value}


def dispatch(kernel, *args, size=1, **fields):
    size = size if isinstance(size, list) else [size]
    return {"kernel": kernel, "global": size, "args": [argument(a) for a in args], **fields}


def place(value):
    return {"buffer": value} if isinstance(value, str) else value


def copy(to, source, *size):
    return {"copy": {"to": place(to), "from": place(source), "size": size}}


def fill(to, pattern, *size):
    return {"fill": {"to": place(to), "size": size, "pattern": wire.inline(pattern)["base64"]}}


def message(method, parameters=None, **flags):
    call = {"method": f"io.zebind.{method}", "parameters": parameters or {}, **flags}
    return json.dumps(call).encode() + b"\0"


def memfd(data=b"", seals=0):
    """A file object, so that it is closed when the test drops it."""
    file = open(os.memfd_create("test", os.MFD_ALLOW_SEALING), "r+b", buffering=0)
    os.pwrite(file.fileno(), data, 0)
    fcntl.fcntl(file, fcntl.F_ADD_SEALS, seals)
    return file


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def failure(action, *args, **options):
    """The short name of the error that `action` raises, and its parameters."""
    with pytest.raises(wire.CallError) as raised:
        action(*args, **options)
    return raised.value.name.rpartition(".")[2], raised.value.parameters


def invalid_field(action, *args, **options):
    name, parameters = failure(action, *args, **options)
    assert name == "InvalidJob" and parameters["message"], parameters
    return parameters["field"]


def exceeded_limit(action, *args, **options):
    name, parameters = failure(action, *args, **options)
    assert name == "LimitExceeded" and parameters["message"], parameters
    return parameters["limit"]


class Client(wire.Connection):
    program = None

    def load(self, **fields):
        loaded = self.call("Load", {"zebin": wire.inline(zebin()), **fields})
        self.program = loaded["program"]
        return loaded

    def job(self, *dispatches, **fields):
        return {"program": self.program, "dispatches": list(dispatches), **fields}

    def execute(self, *dispatches, **fields):
        return self.run(self.job(*dispatches, **fields))

    def create(self, name, data=None, **fields):
        fields.update({} if data is None else {"data": wire.inline(data)})
        self.call("CreateBuffer", {"buffer": {"name": name, **fields}})

    def share(self, name, data, **fields):
        """Returns the mapping of a new shared buffer."""
        with memfd(data, fcntl.F_SEAL_SHRINK) as file:
            buffer = {"name": name, "shared": True, "data": {"fd": 0}, **fields}
            self.call("CreateBuffer", {"buffer": buffer}, [file.fileno()])
            return mmap.mmap(file.fileno(), 0)

    def read(self, name, **fields):
        chunks = self.call("ReadBuffer", {"name": name, **fields}).get("chunks", [])
        return b"".join(base64.b64decode(chunk["base64"]) for chunk in chunks)

    def pipeline(self, *messages):
        """Sends them in one write."""
        self.socket.sendall(b"".join(messages))

    def outcome(self):
        """Reads one call's replies: "ok", or its error's short name."""
        try:
            while self.receive().get("continues"):
                pass
            return "ok"
        except wire.CallError as error:
            return error.name.rpartition(".")[2]

    def outcomes(self, count):
        return [self.outcome() for _ in range(count)]


class Queue:
    def __init__(self, client, **fields):
        self.client = client
        self.id = client.call("CreateQueue", fields)["queue"]

    def point(self, sequence):
        return {"queue": self.id, "sequence": sequence}

    def submit(self, *commands, **fields):
        """Takes dispatches as they are."""
        commands = [{"dispatch": each} if "kernel" in each else each for each in commands]
        parameters = {"queue": self.id, "program": self.client.program, "commands": commands}
        return self.client.call("Submit", {**parameters, **fields})["sequence"]

    def wait(self, sequence, **fields):
        return self.client.call("Wait", {**self.point(sequence), **fields})

    def finish(self, *commands):
        assert "failure" not in self.wait(self.submit(*commands))


class Gate:
    """Keeps a run on the device for as long as a test likes."""

    def __init__(self, client, name="gate"):
        self.flags = client.share(name, words(0, 0))
        self.dispatch = dispatch("hold", name)

    def wait_until_reached(self):
        wait_until(lambda: self.flags[4])

    def open(self):
        self.flags[0] = 1
