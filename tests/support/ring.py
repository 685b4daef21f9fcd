"""A client of the ring, written from docs/ring.md. It shares no code with the library."""

import fcntl
import mmap
import struct

from support import calls

WRITTEN, WORKER_SLEEPS, TAKEN, SLOTS, RECORDS = 0, 64, 128, 192, 8192
SLOT_BYTES, RECORD_SPACE = 64, 64 << 10
BYTES = RECORDS + RECORD_SPACE
HELD, PROFILE = 1, 2


def padded(data):
    return data + bytes(-len(data) % 8)


def three(values, rest=0):
    return struct.pack("<3Q", *values, *[rest] * (3 - len(values)))


def argument(kind, offset=0, size=0, name="", sampler=(0, 0, 0)):
    return struct.pack("<I3BxQQ16s", kind, *sampler, offset, size, name.encode())


def buffer(name, offset=0, size=0):
    return argument(1, offset, size, name)


def value(data):
    return argument(3, size=len(data)) + padded(data)


def dispatch(program, kernel, *arguments, size=(1,), local=(), offset=()):
    return (struct.pack("<QQIHH", 1, program, kernel, len(size), len(arguments))
            + three(size) + three(offset) + three(local) + b"".join(arguments))


def place(name, offset=0, pitches=(0, 0), origin=(), level=0):
    return (struct.pack("<16s3Q", name.encode(), offset, *pitches) + three(origin)
            + struct.pack("<Q", level))


def copy(to, source, *size):
    return struct.pack("<Q", 2) + to + source + three(size, 1)


def fill(to, pattern, *size):
    return (struct.pack("<Q", 3) + to + three(size, 1) + struct.pack("<Q", len(pattern))
            + padded(pattern))


def record(kind, body):
    return struct.pack("<II", 8 + len(body), kind) + body


def submit(queue, *commands, after=(), flags=0, timeout_ms=0):
    return record(1, struct.pack("<QQIHH", queue, timeout_ms, flags, len(after), len(commands))
                  + b"".join(struct.pack("<QQ", *point) for point in after) + b"".join(commands))


def signal(queue, sequence):
    return record(2, struct.pack("<QQ", queue, sequence))


def open_on(client):
    with calls.memfd(bytes(BYTES), fcntl.F_SEAL_SHRINK) as file:
        return Ring(client, file.fileno(), mmap.mmap(file.fileno(), 0))


class Ring:
    def __init__(self, client, fd, memory):
        self.client, self.memory, self.written = client, memory, 0
        assert client.call("OpenRing", {"fd": 0, "versions": [1]}, [fd]) == {"version": 1}

    def word(self, offset, size=4):
        return int.from_bytes(self.memory[offset:offset + size], "little")

    def put(self, data):
        calls.wait_until(lambda: self.written - self.word(TAKEN) + len(data) <= RECORD_SPACE)
        start = self.written % RECORD_SPACE
        first, rest = data[:RECORD_SPACE - start], data[RECORD_SPACE - start:]
        self.memory[RECORDS + start:RECORDS + start + len(first)] = first
        self.memory[RECORDS:RECORDS + len(rest)] = rest
        self.written += len(data)
        self.publish(self.written)

    def publish(self, written):
        self.memory[WRITTEN:WRITTEN + 4] = calls.words(written)

    def send(self, data):
        """Python has no fence to put before a look at the worker's flag, so this always wakes."""
        self.put(data)
        self.client.pipeline(b"\0")

    def slot(self, index):
        """The latest task that has ended, the first that failed, and whether there is news."""
        start = SLOTS + index * SLOT_BYTES
        return self.word(start, 8), self.word(start + 8, 8), self.word(start + 16)

    def wait(self, index, sequence):
        calls.wait_until(lambda: self.slot(index)[0] >= sequence)
        return self.slot(index)
