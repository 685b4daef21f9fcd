"""What a connection is charged for, under a small allowance."""

import pytest

from support import calls, daemon as daemons, wire
from support.calls import MIB, dispatch, exceeded_limit, message


@pytest.fixture
def worker_daemon(tmp_path):
    (tmp_path / "config").write_text("defaults: {memory: 64MiB}\n")
    with daemons.started("--config", str(tmp_path / "config")) as running:
        yield running


def test_a_buffer_that_waits_for_a_device_is_charged_once(fresh):
    fresh.create("b", b"data", size=40 * MIB)
    assert exceeded_limit(fresh.create, "c", size=40 * MIB) == "memory"
    fresh.load()
    assert fresh.read("b", size=4) == b"data"
    fresh.call("Release", {"buffers": ["b"]})
    fresh.create("c", size=60 * MIB)


def test_pipelined_runs_need_only_the_memory_of_one(client, gate):
    job = client.job(dispatch("add", "t", 1), buffers=[{"name": "t", "size": 40 * MIB}])
    client.pipeline(message("Run", client.job(gate.dispatch)), *[message("Run", job)] * 4)
    gate.wait_until_reached()
    gate.open()
    assert client.outcomes(5) == ["ok"] * 5


def test_all_that_calls_take_is_given_back(client):
    zebin = wire.inline(calls.zebin())
    buffers = [{"name": "t", "size": 8 * MIB}]
    for last in ("say", "nope"):
        job = {"zebin": zebin, "buffers": buffers, "dispatches": [dispatch(last, 1)]}
        client.pipeline(message("Run", job), message("Explain", job))
    assert client.outcomes(4) == ["ok", "ok", "InvalidJob", "InvalidJob"]
    prepared = client.call("Prepare", client.job(dispatch("say", 1)))["prepared"]
    client.call("Release", {"prepared": [prepared], "programs": [client.program], "buffers": ["x"]})
    client.create("everything", size=64 * MIB)
