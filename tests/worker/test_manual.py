"""The calls that docs/protocol.md shows."""

import json
import re
import struct

from support import calls, kernels, paths

SQUARE = (paths.ROOT / "bench/overhead/square.cl").read_text()
TEXT = (paths.ROOT / "docs/protocol.md").read_text()
RUN, REPLY, PREPARE, REPLAY, SUBMIT, WAIT = map(
    json.loads, re.findall(r"```json\n(.*?)```", TEXT, re.S))


def test_the_run_gets_the_reply_shown(fresh):
    with calls.memfd(kernels.compile_source(SQUARE)) as zebin:
        reply = fresh.call(RUN["method"], RUN["parameters"], [zebin.fileno()])
    reply["summary"]["deviceNs"] = REPLY["parameters"]["summary"]["deviceNs"]
    assert reply == REPLY["parameters"]


def test_the_prepared_run_replays(fresh):
    with calls.memfd(kernels.compile_source(SQUARE)) as zebin:
        fresh.call("Load", {"zebin": {"fd": 0}}, [zebin.fileno()])
    fresh.create("a", struct.pack("<4f", 2, 2, 2, 2))
    for call in (PREPARE, REPLAY):
        fresh.call(call["method"], call["parameters"])
    assert struct.unpack("<4f", fresh.read("a")) == (256, 256, 2, 2)


def test_the_task_fills_squares_and_copies(fresh):
    with calls.memfd(kernels.compile_source(SQUARE)) as zebin:
        fresh.call("Load", {"zebin": {"fd": 0}}, [zebin.fileno()])
    fresh.create("a", size=16)
    fresh.call("CreateQueue")
    assert [fresh.call(call["method"], call["parameters"]) for call in (SUBMIT, WAIT)] == [
        {"sequence": 1}, {"ended": 1}]
    assert struct.unpack("<4f", fresh.read("a")) == (9, 9, 3, 9)
