"""Random pipelines give what the same calls would give one at a time."""

import base64
import random

import pytest

from support import model, wire
from support.calls import message


class OnTheWire:
    def __init__(self, client, seed):
        self.client, self.random = client, random.Random(seed)

    def prepare(self, job):
        return self.client.call("Prepare", {"program": self.client.program, **job})

    def text(self, method, parameters):
        program = {"program": self.client.program} if method == "Run" else {}
        return message(method, {**program, **parameters}, more=self.random.random() < 0.5)

    def answer(self):
        printed, buffers, reply = "", {}, {"continues": True}
        while reply.get("continues"):
            try:
                reply = self.client.receive()
            except wire.CallError as error:
                return error.name.rpartition(".")[2], printed, {}
            printed += reply["parameters"].get("printf", "")
            for chunk in reply["parameters"].get("chunks", []):
                earlier = buffers.get(chunk["buffer"], b"")
                assert chunk["offset"] == len(earlier)
                buffers[chunk["buffer"]] = earlier + base64.b64decode(chunk["base64"])
        return "ok", printed, buffers

    def answers(self, calls):
        self.client.pipeline(*(self.text(*call) for call in calls))
        return [self.answer() for _ in calls]


@pytest.mark.parametrize("seed", range(3))
def test_a_pipeline_is_its_calls_in_turn(fresh, seed):
    fresh.load()
    fresh.create("x", size=model.X_BYTES)
    model.check(OnTheWire(fresh, seed), seed)
