"""Prepare and Replay."""

import struct

import pytest

from support.calls import (UNMAPPED, argument, dispatch, exceeded_limit, failure, invalid_field,
                           message, words)

# Few launches are encoded afresh, many are a recording, and more do not fit one block.
COUNTS = [1, 40, 1200]


def prepare(client, *dispatches):
    return client.call("Prepare", client.job(*dispatches))["prepared"]


def replay(client, prepared, **fields):
    return client.call("Replay", {"prepared": prepared, **fields})


def value(index, position, new):
    return {"dispatch": index, "argument": position, "value": argument(new)}


@pytest.mark.parametrize("count", COUNTS)
def test_a_prepared_run_runs_only_when_replayed(client, count):
    prepared = prepare(client, *[dispatch("add", "x", 1)] * count)
    assert client.read("x") == bytes(16)
    assert replay(client, prepared)["summary"]["device"] == "soft-tgllp"
    finished = replay(client, prepared, repeat=3, profile=True)["finished"]
    assert [entry["dispatch"] for entry in finished] == list(range(count))
    assert client.read("x") == words(4 * count, 0, 0, 0)


@pytest.mark.parametrize("count", COUNTS[:2])
def test_changes_last_for_one_call(client, count):
    client.create("y", size=4096)
    prepared = prepare(client, *[dispatch("add", "x", 0)] * (count - 1), dispatch("add", "x", 1))
    last = count - 1
    calls = [
        {"changes": [value(last, 1, 10)], "repeat": 2},
        {},
        {"changes": [value(last, 0, "y"), value(last, 1, 7), {"dispatch": last, "global": [1024]}]},
        {"changes": [{"dispatch": last, "offset": [2], "global": [2], "local": [1]}]},
        {"changes": [value(last, 0, {"buffer": "x", "offset": 4})]},
        {},
    ]
    client.pipeline(*[message("Replay", {"prepared": prepared, **fields}) for fields in calls])
    assert set(client.outcomes(len(calls))) == {"ok"}
    assert client.read("x") == words(22, 1, 1, 1)
    assert client.read("y") == words(7) * 1024


def test_replays_and_runs_keep_their_order(client):
    prepared = prepare(client, dispatch("append_digit", "x", 1), dispatch("append_digit", "x", 2))
    client.pipeline(message("Replay", {"prepared": prepared, "repeat": 2}),
                    message("Run", client.job(dispatch("append_digit", "x", 3))),
                    message("Replay", {"prepared": prepared, "read": ["x"], "linked": True}))
    assert client.outcomes(3) == ["ok"] * 3
    assert struct.unpack_from("<I", client.read("x")) == (1212312,)


def test_each_repeat_prints(client):
    prepared = prepare(client, dispatch("say", 1), dispatch("say", 2))
    result = replay(client, prepared, repeat=2, changes=[value(1, 0, 5)])
    assert result["printf"] == "said 1\nsaid 5\n" * 2


@pytest.mark.parametrize("fields, path", [
    ({"prepared": 9}, "prepared"),
    ({"repeat": 0}, "repeat"),
    ({"changes": [value(1, 0, 1)]}, "changes[0].dispatch"),
    ({"changes": [value(0, 2, 1)]}, "changes[0].argument"),
    ({"changes": [{"dispatch": 0, "argument": 1}]}, "changes[0].value"),
    ({"changes": [value(0, 0, "y")]}, "changes[0].value"),
    ({"changes": [value(0, 1, 0.5), value(0, 0, "x")]}, "changes[0].value"),
    ({"changes": [value(0, 1, 1), {"dispatch": 0, "local": [0]}]}, "changes[1].local"),
    ({"changes": [{"dispatch": 0, "local": [1, 1]}]}, "changes[0].local"),
])
def test_a_bad_replay_is_refused_and_spoils_nothing(client, fields, path):
    prepared = prepare(client, dispatch("add", "x", 1))
    assert invalid_field(client.call, "Replay", {"prepared": prepared, **fields}) == path
    replay(client, prepared)
    assert client.read("x") == words(1, 0, 0, 0)


def test_prepare_checks_and_hints_as_run_does(client):
    assert invalid_field(prepare, client, dispatch("add", "x", 0.5)) == "dispatches[0].args[1]"
    reply = client.call("Prepare", client.job(dispatch("add", "x", 1, size=4), hints=True))
    assert [hint["code"] for hint in reply["hints"]] == ["group-size-chosen"]


@pytest.mark.parametrize("count", COUNTS[:2])
def test_a_prepared_run_outlives_a_fault(client, count):
    client.create("data", size=4)
    found = client.execute(dispatch("locate", "x", "data"), read=["x"])["buffers"]["x"]
    prepared = prepare(client, *[dispatch("poke", int.from_bytes(found[:8], "little"))] * count)
    name, error = failure(replay, client, prepared, changes=[value(count - 1, 0, UNMAPPED)])
    assert (name, error["dispatch"]) == ("Fault", count - 1)
    replay(client, prepared)
    assert client.read("data") == words(1)


@pytest.mark.parametrize("count", COUNTS[:2])
def test_endless_repeats_can_be_stopped(client, count):
    prepared = prepare(client, *[dispatch("add", "x", 1)] * count)
    assert exceeded_limit(replay, client, prepared, repeat=10**9 + 1) == "repeat"
    assert failure(replay, client, prepared, repeat=10**9, timeoutMs=20)[0] == "TimedOut"
    client.send("Replay", {"prepared": prepared, "repeat": 10**9})
    client.send("Cancel", {})
    assert client.outcomes(2) == ["Cancelled", "ok"]


def test_what_a_prepared_run_uses_cannot_go_before_it(client):
    first, second = (prepare(client, dispatch("add", "x", 1)) for _ in range(2))
    used = {"buffers": ["x"], "programs": [client.program]}
    assert invalid_field(client.call, "Release", {"buffers": ["x"]}) == "buffers[0]"
    assert invalid_field(client.call, "Release", {**used, "prepared": [first] * 2}) == "programs[0]"
    replay(client, first)
    client.call("Release", {"prepared": [first]})
    assert invalid_field(replay, client, first) == "prepared"
    client.call("Release", {**used, "prepared": [second]})
    assert invalid_field(client.read, "x") == "name"
