"""Runs: their order, their replies, and how they end early."""

import base64
import select
import socket
import struct
import time

import pytest

from support import calls, wire
from support.calls import MIB, UNMAPPED, dispatch, failure, message, words


def run(client, *dispatches, more=False, **fields):
    return message("Run", client.job(*dispatches, **fields), more=more)


def digit(value):
    return dispatch("append_digit", "x", value)


def digits(client):
    return struct.unpack_from("<I", client.read("x"))[0]


def test_a_run_without_more_has_one_reply(client):
    arguments = ["x", 0.5, {"local": 32}, wire.inline(bytes([1, 2, 3, 4]))]
    client.pipeline(run(client, dispatch("shapes", *arguments, size=[8, 2]), dispatch("say", 3),
                        read=["x"], profile=True))
    reply = client.receive()
    results = reply.pop("parameters")
    assert reply == {} and set(results) == {"finished", "printf", "chunks", "summary"}
    assert base64.b64decode(results["chunks"][0]["base64"])[:4] == struct.pack("<f", 4.5)
    assert results["printf"] == "said 3\n"
    assert [(f["dispatch"], f["local"]) for f in results["finished"]] == [(0, [8, 2]), (1, [1])]
    total = sum(finished["deviceNs"] for finished in results["finished"])
    assert total > 0 and results["summary"]["deviceNs"] == pytest.approx(total, abs=2)


def test_hints_come_only_when_asked_for(client):
    client.create("b", size=4096)
    job = [dispatch("add", "b", 1, size=1024), dispatch("add", "b", 1, size=1024, local=[1])]
    assert client.execute(*job)["hints"] == []
    result = client.execute(*job, hints=True, profile=True)
    chosen = result["finished"][0]["local"]
    assert [(hint["code"], hint["dispatch"], hint["local"]) for hint in result["hints"]] == [
        ("group-size-chosen", 0, chosen), ("group-size-poor", 1, chosen)]


def test_pipelined_calls_take_effect_in_order(client):
    client.pipeline(
        run(client, digit(1), digit(2)), run(client, digit(3), read=["x"]), run(client, digit(4)),
        run(client, digit(9), dispatch("nope")), run(client, digit(5)),
        message("ReadBuffer", {"name": "x", "size": 4}),
        message("WriteBuffer", {"name": "x", "data": wire.inline(words(7))}), run(client, digit(8)))

    def value():
        return base64.b64decode(client.receive()["parameters"]["chunks"][0]["base64"])[:4]

    assert [client.outcome(), value(), *client.outcomes(3), value(), *client.outcomes(2)] == [
        "ok", words(123), "ok", "InvalidJob", "ok", words(12345), "ok", "ok"]
    assert digits(client) == 78


def test_more_runs_and_dispatches_than_fit_a_submission(client):
    add = dispatch("add", "x", 1)
    client.pipeline(*[run(client, add)] * 1000, run(client, *[add] * 3000, profile=True))
    assert set(client.outcomes(1000)) == {"ok"}
    finished = client.receive()["parameters"]["finished"]
    assert [entry["dispatch"] for entry in finished] == list(range(3000))
    assert digits(client) == 4000


def test_a_run_is_answered_while_the_next_still_runs(client, gate):
    client.pipeline(run(client, digit(1)), run(client, gate.dispatch))
    assert client.outcome() == "ok"
    gate.open()
    assert client.outcome() == "ok"


def test_progress_and_printf_come_as_they_are_ready(client, gate):
    client.pipeline(run(client, dispatch("say", 1), digit(1), gate.dispatch, dispatch("say", 2),
                        more=True, profile=True))
    printed, finished = "", []
    while len(finished) < 2:
        part = client.receive()["parameters"]
        assert "summary" not in part
        printed += part.get("printf", "")
        finished += part.get("finished", [])
    assert printed == "said 1\n"
    gate.open()
    while "summary" not in part:
        part = client.receive()["parameters"]
        printed += part.get("printf", "")
    assert printed == "said 1\nsaid 2\n"


def test_pipelined_runs_keep_their_own_printf(client):
    client.pipeline(*[run(client, dispatch("say", n), digit(n)) for n in range(5)])
    assert [client.receive()["parameters"]["printf"] for _ in range(5)] == [
        f"said {n}\n" for n in range(5)]


def test_much_printf_is_streamed_whole_or_cut_with_a_notice(client):
    line = f"{7:999}é\n"
    job = client.job(dispatch("say_wide", size=4000))
    assert client.run(job)["printf"] == line * 4000
    cut = client.call("Run", job)["printf"]
    assert cut.startswith(line * 2000) and "lost" in cut[-200:] and len(cut) < 3 * MIB


def test_a_fault_says_where_and_the_connection_lives_on(client):
    name, error = failure(client.call, "Run", client.job(
        dispatch("say", 1), digit(1), dispatch("say_and_poke", UNMAPPED), digit(2)))
    assert (name, error["dispatch"], error["printf"]) == ("Fault", 2, "said 1\nlast words\n")
    for part in ('"say_and_poke"', "instruction offset 0x", "group", f"{UNMAPPED:#x}"):
        assert part in error["message"]
    assert client.execute(digit(3), dispatch("say", 2))["printf"] == "said 2\n"
    assert digits(client) == 13


def test_a_fault_fails_only_its_own_run_and_those_linked_to_it(client):
    client.pipeline(run(client, digit(1)), run(client, digit(2), dispatch("poke", UNMAPPED)),
                    run(client, digit(9), linked=True), run(client, digit(9), linked=True),
                    run(client, digit(3)), run(client, digit(4), linked=True))
    assert client.outcomes(6) == ["ok", "Fault", "Cancelled", "Cancelled", "ok", "ok"]
    assert digits(client) == 1234


@pytest.mark.parametrize("before", [message("ReadBuffer", {"name": "y"}), message("Nope"), b"?\0"])
def test_a_linked_run_follows_any_kind_of_call(client, before):
    client.pipeline(before)
    assert client.outcome() != "ok"
    assert failure(client.execute, digit(9), linked=True)[0] == "Cancelled"
    client.pipeline(message("Release", {"buffers": ["y"]}, oneway=True))
    assert failure(client.execute, digit(9), linked=True)[0] == "Cancelled"
    client.call("ListDevices")
    client.execute(digit(1), linked=True)
    assert digits(client) == 1


def test_an_endless_run_ends_at_its_timeout_and_the_next_is_unharmed(client, gate):
    start = time.monotonic()
    client.pipeline(run(client, dispatch("say", 1), gate.dispatch, digit(9), timeoutMs=500),
                    run(client, digit(1)))
    name, error = failure(client.receive)
    assert time.monotonic() - start >= 0.5
    assert (name, error["dispatch"], error["printf"]) == ("TimedOut", 1, "said 1\n")
    assert client.outcome() == "ok" and digits(client) == 1


def test_a_timeout_counts_from_the_runs_turn(client, gate):
    """The wait also outlasts a submission, which is paused and goes on where it was."""
    client.pipeline(run(client, digit(1), gate.dispatch, digit(2)),
                    run(client, digit(3), timeoutMs=1000))
    gate.wait_until_reached()
    time.sleep(1.1)
    gate.open()
    assert client.outcomes(2) == ["ok", "ok"] and digits(client) == 123


def test_cancel_stops_earlier_runs_and_nothing_else(client, gate):
    client.pipeline(run(client, gate.dispatch), run(client, digit(9)),
                    message("WriteBuffer", {"name": "x", "data": wire.inline(words(1))}),
                    run(client, digit(9)))
    gate.wait_until_reached()
    client.pipeline(message("Cancel"), run(client, digit(2)))
    assert client.outcomes(6) == ["Cancelled", "Cancelled", "ok", "Cancelled", "ok", "ok"]
    assert digits(client) == 12


def test_a_refused_cancel_stops_nothing(client, gate):
    client.pipeline(run(client, gate.dispatch), message("Cancel", {"all": True}))
    gate.wait_until_reached()
    gate.open()
    assert client.outcomes(2) == ["ok", "InvalidJob"]


def test_cancel_cuts_a_runs_chunks_short(client):
    client.create("b", size=256 * MIB)
    client.pipeline(run(client, read=["b"], more=True))
    assert client.receive()["continues"]
    client.pipeline(message("Cancel"))
    assert client.outcomes(2) == ["Cancelled", "ok"]


def test_a_half_close_does_not_cancel(client, gate):
    client.pipeline(run(client, gate.dispatch))
    client.socket.shutdown(socket.SHUT_WR)
    gate.wait_until_reached()
    time.sleep(0.05)
    gate.open()
    assert client.outcome() == "ok" and client.socket.recv(1) == b""


@pytest.mark.parametrize("state", ["reading", "half closed", "read-ahead full"])
def test_a_hang_up_ends_the_run_and_the_worker(client, gate, state):
    """The worker holds a pipe of ours in a queued call, so its end shows."""
    reader, writer = socket.socketpair()
    client.pipeline(run(client, gate.dispatch))
    with writer:
        client.send("ListDevices", {}, fds=[writer.fileno()])
    gate.wait_until_reached()
    if state == "half closed":
        client.socket.shutdown(socket.SHUT_WR)
        time.sleep(0.05)
    elif state == "read-ahead full":
        assert send_until_blocked(client, message("ListDevices")) > 0
    client.socket.close()
    with reader:
        reader.settimeout(20)
        assert reader.recv(1) == b""


def send_until_blocked(client, text, most=64 * MIB):
    """Returns how many copies of the message were begun."""
    sent, block = 0, text * (1 + 65536 // len(text))
    while select.select([], [client.socket], [], 0.3)[1]:
        sent += client.socket.send(block[sent % len(text):])
        assert sent < most
    client.unsent = text[sent % len(text):] if sent % len(text) else b""
    return -(-sent // len(text))


def test_a_client_that_does_not_read_is_held_back_and_loses_nothing(client):
    client.create("b", size=1024)
    count = send_until_blocked(client, message("ReadBuffer", {"name": "b"}), most=4 * MIB)
    assert set(client.outcomes(count - 1)) == {"ok"}
    client.pipeline(client.unsent)
    assert client.outcome() == "ok"


def test_read_ahead_is_bounded_in_bytes_too(client, gate):
    client.create("b", size=MIB)
    client.pipeline(run(client, gate.dispatch))
    write = message("WriteBuffer", {"name": "b", "data": wire.inline(bytes(MIB))})
    assert send_until_blocked(client, write) <= 34


def test_a_connection_works_again_after_it_has_idled(client):
    client.execute(dispatch("say", 1), digit(1))
    time.sleep(1.1)
    assert client.execute(dispatch("say", 2), digit(2))["printf"] == "said 2\n"
    assert digits(client) == 12


@pytest.mark.parametrize("ending", ["TimedOut", "Cancelled"])
def test_a_run_can_end_while_its_file_is_being_read(fresh, ending):
    """Reading so large a hole takes far longer than a millisecond. The run has not been accepted
    by then, so it takes no device."""
    job = {"zebin": wire.inline(calls.zebin("dg2-22")), "dispatches": [dispatch("add", "b", 1)],
           "buffers": [{"name": "b", "data": {"fd": 0}}]}
    with calls.memfd() as file:
        file.truncate(2048 * MIB)
        fresh.send("Run", {**job, "timeoutMs": 1 if ending == "TimedOut" else None},
                   fds=[file.fileno()])
    if ending == "Cancelled":
        time.sleep(0.02)
        fresh.pipeline(message("Cancel", oneway=True))
    assert fresh.outcome() == ending
    assert fresh.load()["device"] == "soft-tgllp"


def test_a_repeated_call_is_checked_against_the_present_state(client):
    """Its text is not parsed again, but nothing else may be remembered."""
    def repeat(value):
        with calls.memfd(words(value)) as file:
            job = client.job(dispatch("add", "t", 1), dispatch("add", "x", 1), read=["t", "x"],
                             buffers=[{"name": "t", "data": {"fd": 0}}])
            return client.run(job, [file.fileno()])["buffers"]

    assert repeat(1) == {"t": words(2), "x": words(1, 0, 0, 0)}
    assert repeat(5) == {"t": words(6), "x": words(2, 0, 0, 0)}
    client.call("Release", {"buffers": ["x"]})
    assert calls.invalid_field(repeat, 1) == "dispatches[1].args[0]"
    client.create("x", size=4)
    assert repeat(1) == {"t": words(2), "x": words(1)}


def test_the_timeout_covers_checking_a_run(client):
    many = [dispatch("add", "x", 1)] * 30000
    name, why = calls.failure(client.execute, *many, timeoutMs=1)
    assert name == "TimedOut" and "being checked" in why["message"]
    assert client.read("x") == bytes(16)
