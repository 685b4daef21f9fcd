# SPDX-License-Identifier: MIT
"""Each way of making a worker grow, against the kernel's count of the pages that it has had."""

import contextlib
import os
import signal
import threading

import pytest

from support import calls, eu, kernels, paths, ring, service, wire, zebin_file
from support.calls import MIB, Queue, dispatch, message, words

LIMIT, MARGIN = 16 * MIB, 8 * MIB
ADD = dispatch("add", "x", 1)
LINE = f"{7:999}é\n"


@pytest.fixture(scope="module")
def zebind():
    with service.started(f"defaults: {{memory: {LIMIT}}}") as running:
        yield running


def peak_bytes(entry):
    fields = service.process_fields(entry["workerPid"])
    return 1024 * (service.kibibytes(fields, "VmHWM") - service.kibibytes(fields, "RssFile"))


@pytest.fixture
def client(zebind):
    """Afterwards it must still work, and its worker must never have been past its bounds."""
    client, entry = zebind.connect_with_entry()
    with client:
        client.load(zebin=wire.inline(calls.zebin("dg2-22")))
        client.create("x", size=16)
        yield client
        assert client.call("ListDevices")
        assert paths.SANITIZED or peak_bytes(entry) <= LIMIT + MARGIN
    calls.wait_until(lambda: zebind.status()["leasedBytes"] == 0)


def is_refused(action, *args, **options):
    return calls.exceeded_limit(action, *args, **options) == "memory"


def until_refused(action):
    def go_on():
        for count in range(100_000):
            action(count)
    assert is_refused(go_on)


@contextlib.contextmanager
def sending(client, data):
    sender = threading.Thread(target=client.pipeline, args=[data])
    sender.start()
    yield
    sender.join()


def wait_until_at_rest(zebind):
    counts = [None]

    def is_steady():
        threading.Event().wait(0.2)
        status = zebind.status()
        counts.append((status["usage"], status["memoryBytes"]))
        return counts[-1] == counts[-2]
    calls.wait_until(is_steady)


def test_printing_runs_wait_for_their_reader_and_lose_nothing(zebind, client):
    client.pipeline(message("Run", client.job(dispatch("say_wide", size=512)), more=True) * 80)
    wait_until_at_rest(zebind)
    for _ in range(80):
        text, reply = "", {"continues": True}
        while reply.get("continues"):
            reply = client.receive()
            text += reply["parameters"].get("printf", "")
        assert text == LINE * 512


def test_what_one_dispatch_prints(client):
    assert is_refused(client.execute, dispatch("say_wide", size=15000))
    assert client.execute(dispatch("say_wide", size=4))["printf"] == LINE * 4


def test_what_queues_print(client):
    queues = [Queue(client) for _ in range(2)]
    for queue in queues * 12:
        with contextlib.suppress(wire.CallError):
            queue.submit(dispatch("say_wide", size=1024))
    failures = [queue.wait(queue.submit()).get("failure", {}) for queue in queues]
    assert ("LimitExceeded", "memory") in [(each.get("error"), each.get("subject"))
                                           for each in failures]


def test_unfinished_messages(zebind):
    clients = [zebind.connect_with_entry() for _ in range(6)]
    for client, _ in clients:
        client.pipeline(b'{"method": "' + b"x" * (15 * MIB))
    assert paths.SANITIZED or sum(peak_bytes(entry) for _, entry in clients) <= (
        LIMIT + len(clients) * MARGIN)
    for client, _ in clients:
        with client:
            client.pipeline(b'"}\0')
            assert is_refused(client.receive) and client.call("ListDevices")


@pytest.mark.parametrize("values", [b'"' + b"x" * (8 * MIB) + b'"', b"[" + b"{}," * 200000 + b"0]",
                                    b"[" + b"{}," * 80000 + b"0]"], ids=["text", "tree", "arena"])
def test_parsed_json(client, values):
    client.pipeline(b'{"method": "io.zebind.Run", "parameters": {"read": %b}}\0' % values)
    assert is_refused(client.receive)


def test_calls_that_are_read_ahead_wait_and_are_all_answered(zebind, client):
    client.create("large", size=4 * MIB)
    gate = calls.Gate(client)
    write = message("WriteBuffer", {"name": "large", "data": wire.inline(bytes(MIB))})
    with sending(client, message("Run", client.job(gate.dispatch)) + write * 30
                 + message("Run", client.job(ADD)) * 4000):
        wait_until_at_rest(zebind)
        gate.open()
        assert client.outcomes(4031) == ["ok"] * 4031


def test_prepared_runs_and_their_parts_of_buffers(client):
    part = dispatch("add", {"buffer": "x", "size": 4}, 1)
    until_refused(lambda _: client.call("Prepare", client.job(*[part] * 200)))


def test_tasks_that_wait_in_the_ring(client):
    writer = ring.open_on(client)
    queue = Queue(client, slot=0)
    task = ring.submit(queue.id, ring.fill(ring.place("x"), words(1), 4), flags=ring.HELD)
    for _ in range(200):
        writer.send(task * 100)
    client.call("Signal", queue.point(20000))
    assert queue.wait(20000)["failure"]["subject"] == "memory"


def test_times_that_are_not_fetched(client):
    writer = ring.open_on(client)
    client.create("most", size=15 * MIB)
    queue = Queue(client, slot=0)
    for count in range(1, 61):
        writer.send(ring.submit(queue.id, flags=ring.PROFILE) * 500)
        writer.wait(0, 500 * count)
    assert queue.wait(30000)["failure"]["subject"] == "memory"


def test_views(client):
    client.create("most", size=15 * MIB)
    until_refused(lambda count: client.create(f"{count:255}", parent="x"))
    assert client.read("most", size=MIB) == bytes(MIB)
    client.call("Release", {"buffers": ["most"]})


def test_queues_and_their_threads(client):
    def add_queue(_):
        queue = Queue(client)
        failure = queue.wait(queue.submit(dispatch("add", "wide", 1, size=1 << 16))).get("failure")
        if failure:
            raise wire.CallError(failure["error"], {"limit": failure["subject"], **failure})

    client.create("wide", size=12 * MIB)
    until_refused(add_queue)


@pytest.mark.parametrize("check", [False, True])
def test_groups_that_wait_for_each_other(client, check):
    hold = dict(calls.Gate(client).dispatch, **{"global": [1 << 16], "local": [32]})
    name, why = calls.failure(client.execute, hold, check=check)
    assert name == "LimitExceeded" and "groups at once" in why["message"]


def test_translated_code(client):
    zebin = calls.zebin("dg2-22")
    code = zebin_file.section(zebin, ".text.poke")
    long = eu.assemble("(W) add (8|M0) r100.0<1>:d r100.0<8;8,1>:d 1:d", "dg2")[:16] * 250_000
    with calls.memfd(zebin_file.with_section(zebin, ".text.poke", long + code)) as file:
        client.program = client.call("Load", {"zebin": {"fd": 0}}, [file.fileno()])["program"]
    assert calls.failure(client.execute, dispatch("poke", calls.UNMAPPED))[0] == "Fault"
    assert is_refused(client.execute, dispatch("poke", calls.UNMAPPED), count=True)


def test_what_checking_keeps_of_each_buffer(client):
    client.create("wide", size=4 * MIB)
    assert is_refused(client.execute, dispatch("add", "wide", 1, size=MIB), check=True)


def test_a_zebins_line_table(client):
    zebin = kernels.compile_source("kernel void one(global int *p) { *p = 1; }", "dg2-26", "-g")
    table = zebin_file.section(zebin, ".debug_line")[4:] + b"\x01" * MIB  # each adds a row
    zebin = zebin_file.with_section(zebin, ".debug_line", words(len(table)) + table)
    hints = client.call("Load", {"zebin": wire.inline(zebin)})["hints"]
    assert [hint["code"] for hint in hints] == ["debug-information-unread"]


def test_replies_that_come_whole(client):
    client.create("large", size=11 * MIB)
    assert is_refused(client.call, "ReadBuffer", {"name": "large"})
    assert is_refused(client.call, "Explain", client.job(*[ADD] * 2500))
    assert client.execute(ADD, read=["large"])["buffers"]["large"] == bytes(11 * MIB)


def test_a_zebins_metadata(client):
    zebin = calls.zebin("dg2-22")
    text = zebin_file.metadata(zebin).replace("\nkernels:", f"\nx: [{'a,' * 900000}]\nkernels:")
    with calls.memfd(zebin_file.with_metadata(zebin, text)) as file:
        assert is_refused(client.call, "Load", {"zebin": {"fd": 0}}, [file.fileno()])


def test_a_tenant_at_its_limit_can_still_run_read_and_release(client):
    client.execute(ADD)
    for size in (MIB, 4096):
        until_refused(lambda count: client.create(f"{size}-{count}", size=size))
    assert client.read("x", size=4) == words(1)
    client.call("Release", {"buffers": [f"{MIB}-0"]})
    client.execute(ADD)


def test_a_worker_goes_on_while_the_supervisor_owes_it_a_lease(zebind, client):
    gate = calls.Gate(client)
    writer = ring.open_on(client)
    held, late = Queue(client, slot=0), Queue(client, slot=1)
    held.submit(gate.dispatch)
    gate.wait_until_reached()
    service.freeze(zebind.pid)
    try:
        large = [{"name": "large", "size": 8 * MIB}]
        assert calls.failure(client.execute, ADD, buffers=large, timeoutMs=50)[0] == "TimedOut"
        client.pipeline(message("CreateBuffer", {"buffer": large[0]}),
                        message("Cancel", {"queue": held.id}))
        writer.send(ring.submit(late.id, ring.fill(ring.place("x"), words(5), 4)))
        assert writer.wait(0, 1) == (1, 1, 0)
    finally:
        os.kill(zebind.pid, signal.SIGCONT)
    assert client.outcomes(2) == ["ok", "ok"] and writer.wait(1, 1) == (1, 0, 0)
