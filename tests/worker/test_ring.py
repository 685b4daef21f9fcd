# SPDX-License-Identifier: MIT
"""The ring, as a client that knows only the manual would use it, or misuse it."""

import fcntl
import random
import struct

import pytest

from support import calls, ring as rings
from support.calls import Queue, words
from support.ring import buffer, copy, fill, place, record, submit, value


@pytest.fixture
def ring(client):
    return rings.open_on(client)


@pytest.fixture
def queue(client, ring):
    return Queue(client, slot=3)


@pytest.fixture
def dispatch(client):
    names = [kernel["name"] for kernel in client.load()["kernels"]]
    return lambda name, *arguments, **sizes: rings.dispatch(
        client.program, names.index(name), *arguments, **sizes)


def test_records_run_in_order_and_the_slot_shows_it(client, ring, queue, dispatch):
    ring.send(submit(queue.id, fill(place("x"), words(1), 16),
                     dispatch("append_digit", buffer("x", 4), value(words(2))))
              + submit(queue.id, copy(place("x", 12), place("x", 4), 4)))
    assert ring.wait(3, 2) == (2, 0, 0)
    assert client.read("x") == words(1, 12, 1, 12)


def test_records_wrap_round_its_end(client, ring, queue, dispatch):
    task = submit(queue.id, *[dispatch("add", buffer("x"), value(words(1)))] * 7)
    count = 3 * rings.RECORD_SPACE // len(task)
    for _ in range(count):
        ring.send(task)
    ring.wait(3, count)
    assert client.read("x", size=4) == words(7 * count)


def test_a_call_follows_the_records_before_it(client, ring, queue, dispatch):
    ring.put(submit(queue.id, dispatch("append_digit", buffer("x"), value(words(1)))))
    assert queue.submit(calls.dispatch("append_digit", "x", 2)) == 2
    queue.wait(2)
    assert client.read("x", size=4) == words(12)


def test_a_task_is_held_and_follows_another_queue(client, ring, queue, dispatch):
    other = Queue(client, slot=63)
    ring.send(submit(queue.id, fill(place("x"), words(4), 4), flags=rings.HELD)
              + submit(other.id, dispatch("append_digit", buffer("x"), value(words(2))),
                       after=[(queue.id, 1)], flags=rings.PROFILE))
    assert other.wait(1, timeoutMs=10) == {"ended": 0}
    ring.send(rings.signal(queue.id, 1))
    ring.wait(63, 1)
    assert [times["sequence"] for times in other.wait(1)["times"]] == [1]
    assert client.read("x", size=4) == words(42)


def test_printf_is_news_until_it_is_fetched(ring, queue, dispatch):
    ring.send(submit(queue.id, dispatch("say", value(words(5)))))
    assert ring.wait(3, 1) == (1, 0, 1)
    assert queue.wait(1)["printf"] == "said 5\n"
    calls.wait_until(lambda: ring.slot(3) == (1, 0, 0))


def test_the_worker_says_when_it_sleeps(ring, queue):
    ring.send(submit(queue.id))
    ring.wait(3, 1)
    calls.wait_until(lambda: ring.word(rings.WORKER_SLEEPS))
    assert ring.word(rings.TAKEN) == ring.written


@pytest.mark.parametrize("command, subject", [
    (rings.dispatch(1, 999), "commands[0].dispatch.kernel"),
    (rings.dispatch(9, 0), "commands[0].dispatch.program"),
    (copy(place("x"), place("absent"), 4), "commands[0].copy.from.buffer"),
    (fill(place("x", 1 << 63), words(1), 4), "commands[0].fill.to"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_refused_task_fails_its_queue_alone(client, ring, queue, command, subject):
    ring.send(submit(queue.id) + submit(queue.id, command) + submit(queue.id))
    assert ring.wait(3, 3) == (3, 2, 0)
    failure = queue.wait(3)["failure"]
    assert (failure["sequence"], failure["error"]) == (2, "InvalidJob")
    assert failure["subject"].startswith(subject)
    Queue(client).finish(calls.dispatch("add", "x", 1))


UNREADABLE = {
    "cannot have 0 bytes": struct.pack("<II", 0, 1),
    "cannot have 12 bytes": struct.pack("<II8x", 12, 1),
    "cannot have 64 bytes": struct.pack("<II", 64, 1),
    "cannot have 32776 bytes": record(1, bytes(32 << 10)),
    "no record of kind 9": record(9, b""),
    "ends too soon": record(1, struct.pack("<QQIHH", 1, 0, 0, 0, 65535)),
    "8 bytes too many": record(2, bytes(24)),
    "the flags 0x4": submit(1, flags=4),
    "no command of kind 0": submit(1, bytes(96)),
    "0 dimensions": submit(1, rings.dispatch(1, 0, size=())),
    "size of 0": submit(1, rings.dispatch(1, 0, size=(2, 2), local=(2, 0))),
    "no argument of kind 6": submit(1, rings.dispatch(1, 0, rings.argument(6))),
    "no sampler": submit(1, rings.dispatch(1, 0, rings.argument(5, sampler=(0, 5, 0)))),
    "a record ends": submit(1, rings.dispatch(1, 0, rings.argument(3, size=(1 << 64) - 1))),
    "end with a NUL": submit(1, rings.dispatch(1, 0, buffer("x" * 16))),
    "queue 7": submit(7),
    "queue 8": rings.signal(8, 1),
}


def check_last_words(client, text):
    name, parameters = calls.failure(client.receive)
    assert name == "InvalidJob" and text in parameters["message"]
    with pytest.raises(ConnectionError):
        client.receive()


@pytest.mark.parametrize("text", UNREADABLE)
def test_an_unreadable_record_ends_the_connection(client, ring, queue, text):
    ring.send(UNREADABLE[text])
    check_last_words(client, text)


@pytest.mark.parametrize("written", [rings.RECORD_SPACE + 8, (1 << 32) - 8])
def test_so_does_an_impossible_position(client, ring, written):
    ring.publish(written)
    client.pipeline(b"\0")
    check_last_words(client, f"cannot hold {written} bytes")


@pytest.mark.parametrize("seed", range(4))
def test_memory_that_keeps_changing_harms_no_worker(worker_daemon, client, ring, queue, dispatch,
                                                    seed):
    rng = random.Random(seed)
    task = submit(queue.id, dispatch("add", buffer("x"), value(words(1))), timeout_ms=100)
    ring.send(task * (rings.RECORD_SPACE // len(task) - 1))
    for _ in range(2000):
        ring.memory[rng.randrange(rings.SLOTS, rings.RECORDS + ring.written)] = rng.randrange(256)
    ring.publish(ring.written + 4)
    try:
        client.pipeline(b"\0")
    except BrokenPipeError:
        pass
    check_last_words(client, "")
    with calls.Client(worker_daemon.socket) as other:
        assert other.call("ListDevices")["devices"]
    assert "signal" not in worker_daemon.log()


def test_a_ring_needs_a_known_version_and_a_sealed_memfd_of_its_size(client):
    def open_ring(size=rings.BYTES, seals=fcntl.F_SEAL_SHRINK, versions=(7, 1)):
        with calls.memfd(bytes(size), seals) as file:
            return client.call("OpenRing", {"fd": 0, "versions": versions}, [file.fileno()])

    name, parameters = calls.failure(open_ring, versions=[2])
    assert (name, parameters["feature"]) == ("Unsupported", "ring-version")
    assert calls.invalid_field(open_ring, size=rings.BYTES - 1) == "fd"
    assert calls.invalid_field(open_ring, seals=0).endswith("fd")
    assert calls.invalid_field(Queue, client, slot=0) == "slot"
    assert open_ring() == {"version": 1}
    assert calls.invalid_field(open_ring) == "fd"
    assert calls.invalid_field(Queue, client, slot=64) == "slot"


def test_an_argument_with_a_size_is_just_that_part(client, ring, queue, dispatch):
    ring.send(submit(queue.id, dispatch("add", buffer("x", 4, 8), value(words(1)), size=(2,))))
    ring.wait(3, 1)
    assert client.read("x") == words(0, 1, 1, 0)
    beyond = calls.dispatch("add", {"buffer": "x", "offset": 12, "size": 8}, 1)
    assert calls.invalid_field(queue.submit, beyond) == "commands[0].dispatch.args[0].size"


def test_a_buffer_can_choose_the_device(fresh):
    fresh.call("CreateBuffer", {"buffer": {"name": "a", "size": 4}, "device": "dg2"})
    assert fresh.call("CreateQueue")["device"] == "soft-dg2"
