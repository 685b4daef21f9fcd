"""Random pipelines give what the same calls would give one at a time."""

import base64
import random

import pytest

from support import model, wire
from support.calls import UNMAPPED, Queue, copy, dispatch, fill, message, words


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


@pytest.mark.parametrize("seed", range(3))
def test_queues_give_what_their_tasks_would_in_order_of_submission(client, seed):
    """Each task follows the latest that used any of its buffers, on whichever queue that was."""
    rng = random.Random(seed)
    queues = [Queue(client) for _ in range(4)]
    values, last_use, failed = dict.fromkeys("abcde", 0), {}, {}
    for name in values:
        client.create(name, size=4)

    for _ in range(150):
        queue, (name, other) = rng.choice(queues), rng.sample(sorted(values), 2)
        number, faults = rng.randrange(10), rng.random() < 0.03
        command, value = rng.choice([
            (dispatch("append_digit", name, number), (values[name] * 10 + number) % (1 << 32)),
            (copy(name, other, 4), values[other]), (fill(name, words(number), 4), number)])
        after = [last_use[each] for each in (name, other) if each in last_use]
        sequence = queue.submit(*[dispatch("poke", UNMAPPED)] * faults, command, after=after,
                                held=rng.random() < 0.1)

        if faults:
            failed[queue.id] = sequence
            queues[queues.index(queue)] = Queue(client)
        else:
            values[name] = value
            last_use[name] = last_use[other] = queue.point(sequence)
        if faults or rng.random() < 0.2:
            client.call("Signal", queue.point(sequence))

    for queue in queues:
        client.call("Signal", queue.point(150))
    for point in last_use.values():
        assert client.call("Wait", point)["ended"] >= point["sequence"]
    assert {name: client.read(name) for name in values} == {
        name: words(value) for name, value in values.items()}
    for queue, sequence in failed.items():
        failure = client.call("Wait", {"queue": queue, "sequence": sequence})["failure"]
        assert (failure["sequence"], failure["error"]) == (sequence, "Fault")
