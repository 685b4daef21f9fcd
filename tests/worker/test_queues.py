# SPDX-License-Identifier: MIT
"""Queues that a client makes, on the software GPU and on both kernel drivers."""

import time

import pytest

from support import calls, daemon as daemons, render_node
from support.calls import MIB, dispatch, message, words


@pytest.fixture(scope="module", params=[None, "i915", "xe"], ids=lambda driver: driver or "soft")
def worker_daemon(request, tmp_path_factory):
    config = tmp_path_factory.mktemp("queues") / "config"
    config.write_text("defaults: {memory: 64MiB}")
    node = render_node.environment("tgllp", request.param) if request.param else {}
    with daemons.started("--config", config, env=node) as running:
        yield running
        assert render_node.reports(running.log(), "refused") == []


def digit(number):
    return dispatch("append_digit", "x", number)


def first_word(client):
    return int.from_bytes(client.read("x", size=4), "little")


def test_tasks_are_numbered_and_run_in_order(client):
    queue = calls.Queue(client)
    assert [queue.submit(digit(1), digit(2)), queue.submit(), queue.submit(digit(3))] == [1, 2, 3]
    assert queue.wait(3) == {"ended": 3}
    assert first_word(client) == 123


def test_other_calls_and_queues_go_on_beside_a_running_task(client, gate):
    blocked, other = calls.Queue(client), calls.Queue(client)
    blocked.submit(gate.dispatch)
    gate.wait_until_reached()

    client.create("new", words(5))
    client.execute(dispatch("add", "new", 1))
    other.finish(dispatch("add", "new", 1))
    assert client.read("new") == words(7)
    assert blocked.wait(1, timeoutMs=0) == blocked.wait(1, timeoutMs=5) == {"ended": 0}
    gate.open()
    assert blocked.wait(1) == {"ended": 1}


def test_a_task_waits_for_another_queue(client, gate):
    first, second = calls.Queue(client), calls.Queue(client)
    first.submit(gate.dispatch, digit(1))
    second.submit(digit(2), after=[first.point(1)], timeoutMs=30000)
    second.submit(digit(3))
    first.submit(digit(4), after=[second.point(2)])
    gate.wait_until_reached()
    assert first_word(client) == 0
    gate.open()
    assert first.wait(2) == {"ended": 2}
    assert first_word(client) == 1234


def test_a_held_task_waits_for_its_signal_even_behind_a_wait(client):
    queue = calls.Queue(client)
    queue.submit(digit(1))
    queue.submit(digit(2), held=True)
    queue.submit(digit(3), held=True)
    assert queue.wait(1) == queue.wait(2, timeoutMs=20) == {"ended": 1}

    client.pipeline(message("Wait", queue.point(2)), message("Signal", queue.point(2)))
    assert client.receive()["parameters"] == {"ended": 2}
    client.receive()
    assert first_word(client) == 12


@pytest.mark.parametrize("error", ["Fault", "TimedOut", "Cancelled"])
def test_a_failure_costs_its_queue_and_what_waits_for_it(client, gate, error):
    failing, follower, bystander = (calls.Queue(client) for _ in range(3))
    failing.submit(digit(1))
    culprit = dispatch("poke", calls.UNMAPPED) if error == "Fault" else gate.dispatch
    failing.submit(digit(2), culprit, timeoutMs=500 if error == "TimedOut" else 30000)
    failing.submit(digit(9))
    follower.submit(digit(9), after=[failing.point(2)])
    bystander.submit(digit(3), held=True, after=[failing.point(1)])
    if error == "Cancelled":
        gate.wait_until_reached()
        client.call("Cancel", {"queue": failing.id})

    failure = failing.wait(failing.submit(digit(9)))["failure"]
    assert (failure["sequence"], failure["error"]) == (2, error)
    assert failure.get("command") == (None if error == "Cancelled" else 1)
    assert follower.wait(1)["failure"]["error"] == "Cancelled"
    client.call("Signal", bystander.point(1))
    assert bystander.wait(1) == {"ended": 1}
    assert first_word(client) == 123


def test_cancelling_runs_leaves_queues_alone(client, gate):
    queue = calls.Queue(client)
    queue.submit(gate.dispatch)
    gate.wait_until_reached()
    client.call("Cancel")
    gate.open()
    assert queue.wait(1) == {"ended": 1}


def test_times_are_on_the_clients_clock(client, gate):
    queue = calls.Queue(client)
    before_ns = time.monotonic_ns()
    queue.submit(gate.dispatch, profile=True)
    queue.submit(digit(1))
    queue.submit(digit(2), profile=True)
    gate.wait_until_reached()
    reached_ns = time.monotonic_ns()
    time.sleep(0.02)
    held_ns = time.monotonic_ns() - reached_ns
    gate.open()

    held, last = queue.wait(3)["times"]
    assert (held["sequence"], last["sequence"]) == (1, 3)
    assert held["endNs"] - held["startNs"] >= held_ns
    assert before_ns <= held["startNs"] and held["startNs"] <= last["startNs"]
    assert last["startNs"] <= last["endNs"] <= time.monotonic_ns()
    assert "times" not in queue.wait(3)


def test_what_is_released_in_use_goes_when_its_last_use_ends(client):
    queue = calls.Queue(client)
    client.create("large", words(7), size=40 * MIB)
    queue.submit(dispatch("add", "large", 1), calls.copy("x", "large", 4), held=True)
    client.call("Release", {"buffers": ["large"], "programs": [client.program]})
    assert calls.exceeded_limit(client.create, "large", size=40 * MIB) == "memory"

    client.call("Signal", queue.point(1))
    assert queue.wait(1) == {"ended": 1}
    assert first_word(client) == 8
    client.create("large", size=40 * MIB)


def test_a_released_queue_finishes_all_but_what_is_held(client, gate):
    released, watcher, stranded = (calls.Queue(client) for _ in range(3))
    released.submit(gate.dispatch, digit(1))
    released.submit(digit(9), held=True)
    watcher.submit(digit(2), after=[released.point(1)])
    stranded.submit(after=[released.point(2)])
    client.call("Release", {"queues": [released.id]})
    gate.open()
    assert watcher.wait(1) == {"ended": 1}
    assert stranded.wait(1)["failure"]["error"] == "Cancelled"
    assert first_word(client) == 12
    assert calls.invalid_field(released.submit) == "queue"


def test_printf_arrives_while_the_dispatch_runs(client, gate):
    queue = calls.Queue(client)
    queue.submit(dispatch("say_and_hold", "gate"))
    client.send("Wait", queue.point(1), more=True)
    assert client.receive()["parameters"] == {"ended": 0, "printf": "holding 7\n"}
    gate.open()
    replies = [client.receive()]
    while replies[-1].get("continues"):
        replies.append(client.receive())
    assert "".join(reply["parameters"].get("printf", "") for reply in replies) == "let go\n"


def test_a_run_keeps_its_printf_in_one_piece_unless_it_asks(client, gate):
    client.send("Run", client.job(dispatch("say_and_hold", "gate")), more=True)
    time.sleep(0.2)
    gate.open()
    assert client.receive()["parameters"]["printf"] == "holding 7\nlet go\n"


def test_a_run_streams_printf_too(client, gate):
    client.send("Run", client.job(dispatch("say_and_hold", "gate"), livePrintf=True), more=True)
    assert client.receive()["parameters"] == {"printf": "holding 7\n"}
    gate.open()
    assert client.outcome() == "ok"


def test_a_hang_up_ends_every_queue(client, gate):
    for queue in [calls.Queue(client) for _ in range(3)]:
        queue.submit(dispatch("count_for_ever", "gate"))
        queue.submit(digit(1), held=True)
    gate.wait_until_reached()
    client.socket.close()

    def has_stopped():
        gate.flags[4:8] = bytes(4)
        time.sleep(0.05)
        return gate.flags[4:8] == bytes(4)
    calls.wait_until(has_stopped)


def test_a_queue_can_choose_the_device(fresh):
    fresh.create("x", words(4, 0))
    device = fresh.call("DescribeDevice")["device"]["name"]
    assert fresh.call("CreateQueue") == {"queue": 1, "device": device}
    calls.Queue(fresh).finish(calls.copy({"buffer": "x", "offset": 4}, "x", 4))
    assert fresh.read("x") == words(4, 4)


def test_mistakes_name_their_field_and_take_no_number(client):
    queue = calls.Queue(client)
    for field, commands, fields in [
        ("commands[1].dispatch.args[0]", [digit(1), dispatch("add", "y", 1)], {}),
        ("commands[0]", [{}], {}),
        ("after[0].sequence", [], {"after": [queue.point(1)]}),
        ("after[0].queue", [], {"after": [{"queue": 9, "sequence": 0}]}),
    ]:
        assert calls.invalid_field(queue.submit, *commands, **fields) == field
    assert calls.invalid_field(queue.wait, 1) == "sequence"
    assert calls.invalid_field(client.call, "Cancel", {"queue": 9}) == "queue"
    assert queue.submit() == 1


def test_the_limits_on_queues_and_on_what_they_hold(client):
    queues = [calls.Queue(client) for _ in range(64)]
    assert calls.exceeded_limit(calls.Queue, client) == "queues"
    client.call("Release", {"queues": [queues.pop().id]})
    queue = calls.Queue(client)
    client.call("Release", {"queues": [other.id for other in queues]})

    client.create("most", size=60 * MIB)
    with pytest.raises(calls.wire.CallError, match="LimitExceeded.*memory"):
        for _ in range(10000):
            queue.submit(digit(1), held=True)
