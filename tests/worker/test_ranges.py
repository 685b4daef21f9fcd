# SPDX-License-Identifier: MIT
"""Parts of buffers that a run sends back."""

import base64
import os

import pytest

from support import calls
from support.calls import dispatch, message, words


def chunks(reply):
    return [(chunk["buffer"], chunk["offset"], base64.b64decode(chunk["base64"]))
            for chunk in reply.get("chunks", [])]


def test_ranges_follow_whole_buffers_in_order(client):
    own = {"name": "own", "size": 64 * calls.MIB}
    ranges = [{"buffer": "own", "offset": 4, "size": 4}, {"buffer": "x", "offset": 12},
              {"buffer": "x", "offset": 16}, {"buffer": "own", "size": 8}]
    job = client.job(dispatch("add", "x", 1, size=4), dispatch("add", "own", 7, size=2),
                     buffers=[own], read=["x"], ranges=ranges)
    assert chunks(client.call("Run", job)) == [
        ("x", 0, words(1, 1, 1, 1)), ("own", 4, words(7)), ("x", 12, words(1)),
        ("own", 0, words(7, 7))]


def test_a_replay_writes_ranges_to_a_file(client, tmp_path):
    prepared = client.call("Prepare", client.job(dispatch("add", "x", 1, size=2)))["prepared"]
    ranges = [{"buffer": "x", "size": 4, "fd": 0, "fdOffset": 8}, {"buffer": "x", "size": 4},
              {"buffer": "x", "offset": 4, "size": 8, "fd": 0}]
    with open(tmp_path / "out", "wb") as file:
        reply = client.call("Replay", {"prepared": prepared, "repeat": 3, "ranges": ranges},
                            [file.fileno()])
    assert chunks(reply) == [("x", 0, words(3))]
    assert (tmp_path / "out").read_bytes() == words(3, 0, 3)


def test_a_failed_run_writes_no_range_and_breaks_its_link(client):
    with calls.memfd() as file:
        job = client.job(dispatch("poke", calls.UNMAPPED), ranges=[{"buffer": "x", "fd": 0}])
        client.send("Run", job, fds=[file.fileno()])
        client.pipeline(message("Run", client.job(dispatch("add", "x", 1), linked=True)))
        assert client.outcomes(2) == ["Fault", "Cancelled"]
        assert os.fstat(file.fileno()).st_size == 0


def test_the_next_run_waits_until_the_range_is_written(client, tmp_path):
    with open(tmp_path / "out", "wb") as file:
        job = client.job(dispatch("add", "x", 1), ranges=[{"buffer": "x", "size": 4, "fd": 0}])
        client.send("Run", job, fds=[file.fileno()])
        client.pipeline(message("Run", client.job(dispatch("add", "x", 1))))
        assert client.outcomes(2) == ["ok", "ok"]
    assert (tmp_path / "out").read_bytes() == words(1)


def test_a_file_that_cannot_grow_fails_the_run(client):
    with calls.memfd(b"ab", calls.fcntl.F_SEAL_GROW) as file:
        job = client.job(dispatch("add", "x", 1), ranges=[{"buffer": "x", "fd": 0}])
        assert calls.invalid_field(client.call, "Run", job, [file.fileno()]) == "ranges[0].fd"


@pytest.mark.parametrize("fields, field", [
    ({"buffer": "y"}, "buffer"), ({"offset": 17}, "offset"), ({"offset": 8, "size": 9}, "size"),
    ({"fd": 0}, "fd"), ({"fdOffset": 1}, "fdOffset"),
])
def test_a_bad_range_is_refused_before_anything_runs(client, fields, field):
    job = client.job(dispatch("add", "x", 1), ranges=[{"buffer": "x"}, {"buffer": "x", **fields}])
    assert calls.invalid_field(client.call, "Run", job) == f"ranges[1].{field}"
    assert client.read("x") == bytes(16)
