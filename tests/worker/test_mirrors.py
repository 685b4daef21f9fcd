# SPDX-License-Identifier: MIT
"""Shared buffers that the device cannot use in place."""

import fcntl
import mmap
import random

import pytest

from support import calls, daemon, kernels, render_node, wire
from support.calls import dispatch, words

SOURCE = """
kernel void twice(global const uint *in, global uint *out)
{
    out[get_global_id(0)] = 2 * in[get_global_id(0)];
}

kernel void locate(global ulong *out, global uint *data) { out[0] = (ulong)data; }
kernel void follow(global ulong *pointer)
{
    ((global uint *)*pointer)[1] += *(global uint *)*pointer;
}
kernel void follow_atomically(global ulong *pointer) { atomic_inc((global uint *)*pointer); }
"""
MISALIGNED = 4


def load(client, build="tgllp-22"):
    zebin = kernels.compile_source(SOURCE, build)
    client.program = client.call("Load", {"zebin": wire.inline(zebin)})["program"]


def share_range(client, name, file, offset, size):
    buffer = {"name": name, "shared": True, "data": {"fd": 0, "offset": offset, "size": size}}
    client.call("CreateBuffer", {"buffer": buffer}, [file.fileno()])


@pytest.fixture
def memory():
    with calls.memfd(bytes(4096), fcntl.F_SEAL_SHRINK) as file:
        yield file, mmap.mmap(file.fileno(), 0)


@pytest.mark.parametrize("names", [("in", "out"), ("out", "in")])
def test_an_input_does_not_undo_an_output_on_the_same_memory(fresh, memory, names):
    file, mapping = memory
    load(fresh)
    mapping[MISALIGNED:MISALIGNED + 400] = words(*range(100))
    for name in names:
        share_range(fresh, name, file, MISALIGNED, 400)
    fresh.execute(dispatch("twice", "in", "out", size=100))
    assert mapping[MISALIGNED:MISALIGNED + 400] == words(*range(0, 200, 2))


def test_what_the_client_writes_during_a_run_stays(client, gate, memory):
    file, mapping = memory
    share_range(client, "data", file, MISALIGNED, 203)
    client.send("Run", client.job(dispatch("add", "data", 0x0100, size=50), gate.dispatch))
    gate.wait_until_reached()

    expected = bytearray(random.Random(1).randbytes(203))
    mapping[MISALIGNED:MISALIGNED + 203] = expected
    gate.open()
    client.receive()
    expected[1:200:4] = [1] * 50
    assert mapping[:208] == bytes(MISALIGNED) + expected + b"\0"


def test_a_stored_pointer_reaches_the_current_bytes(fresh, memory):
    file, mapping = memory
    load(fresh)
    share_range(fresh, "data", file, MISALIGNED, 8)
    fresh.create("pointer", size=8)
    fresh.execute(dispatch("locate", "pointer", "data"))
    mapping[MISALIGNED:MISALIGNED + 8] = words(5, 100)
    fresh.execute(dispatch("follow", "pointer"))
    assert mapping[MISALIGNED:MISALIGNED + 8] == words(5, 105)


def test_battlemage_takes_atomics_through_a_stored_pointer():
    with daemon.started(env=render_node.environment("bmg", "xe")) as running:
        with calls.Client(running.socket) as client:
            load(client, "bmg-26")
            counter = client.share("counter", words(5))
            client.create("pointer", size=8)
            client.execute(dispatch("locate", "pointer", "counter"))
            client.execute(dispatch("follow_atomically", "pointer", size=10))
            assert counter[:] == words(15)
