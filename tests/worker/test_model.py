"""Random pipelines give what the same calls would give one at a time."""

import base64
import random

import pytest

from support import wire
from support.calls import UNMAPPED, argument, dispatch, message, words

LONG = 40  # dispatches: enough to be replayed from their recording


class Model:
    """Makes calls on one word of "x", and says what each must answer."""

    def __init__(self, client, seed):
        self.client, self.random = client, random.Random(seed)
        self.value, self.failed = 0, False
        self.prepared = {count: client.call("Prepare", client.job(*[self.digit(1)] * count))
                         for count in (2, LONG)}

    @staticmethod
    def digit(number):
        return dispatch("append_digit", "x", number)

    def append(self, numbers):
        for number in numbers:
            self.value = (self.value * 10 + number) % (1 << 32)

    def as_run(self, method, job, numbers, outcome="ok", printed=""):
        linked, read, more = (self.random.random() < chance for chance in (0.3, 0.2, 0.5))
        text = message(method, {**job, "linked": linked, "read": ["x"] * read}, more=more)
        if linked and self.failed:
            return text, ("Cancelled", "", None)
        self.append(numbers)
        return text, (outcome, printed, words(self.value) if read and outcome == "ok" else None)

    def run(self):
        numbers = [self.random.randrange(10) for _ in range(self.random.choice([0, 1, 1, 3, 400]))]
        return self.as_run("Run", self.client.job(*map(self.digit, numbers)), numbers)

    def replay(self):
        count, repeat = self.random.choice([2, LONG]), self.random.randint(1, 3)
        numbers, changes = [1] * count, []
        for index in self.random.sample(range(count), self.random.randrange(3)):
            numbers[index] = self.random.randrange(10)
            changes.append({"dispatch": index, "argument": 1, "value": argument(numbers[index])})
        job = {**self.prepared[count], "repeat": repeat, "changes": changes}
        return self.as_run("Replay", job, numbers * repeat)

    def say(self):
        job = self.client.job(dispatch("say", self.value), self.digit(2))
        return self.as_run("Run", job, [2], printed=f"said {self.value}\n")

    def fault(self):
        job = self.client.job(self.digit(3), dispatch("poke", UNMAPPED), self.digit(4))
        return self.as_run("Run", job, [3], "Fault")

    def refusal(self):
        return self.as_run("Run", self.client.job(self.digit(5), dispatch("no")), [], "InvalidJob")

    def write(self):
        self.value = self.random.getrandbits(32)
        data = wire.inline(words(self.value))
        return message("WriteBuffer", {"name": "x", "data": data}), ("ok", "", None)

    def call(self):
        kinds = [self.run, self.replay, self.say, self.fault, self.refusal, self.write]
        text, expected = self.random.choices(kinds, [8, 4, 1, 1, 1, 1])[0]()
        self.failed = expected[0] != "ok"
        return text, expected


def answer(client):
    printed, word, reply = "", None, {"continues": True}
    while reply.get("continues"):
        try:
            reply = client.receive()
        except wire.CallError as error:
            return error.name.rpartition(".")[2], printed, None
        printed += reply["parameters"].get("printf", "")
        for chunk in reply["parameters"].get("chunks", []):
            word = base64.b64decode(chunk["base64"])[:4]
    return "ok", printed, word


@pytest.mark.parametrize("seed", range(3))
def test_a_pipeline_is_its_calls_in_turn(client, seed):
    model = Model(client, seed)
    for _ in range(4):
        texts, expected = zip(*[model.call() for _ in range(40)])
        client.pipeline(*texts)
        assert tuple(answer(client) for _ in texts) == expected
    assert client.read("x", size=4) == words(model.value)
