# SPDX-License-Identifier: MIT
"""Random pipelines, and what their calls would give one at a time.

check() takes a way to the daemon that has tests/worker/kernels.cl loaded, and X_BYTES of zeros in
a buffer "x". Its prepare(job) gives Prepare's reply. Its answers(calls) makes the calls, each a
method and its parameters, and gives for each the outcome, what was printed, and the buffers read.
"""

import random
import struct

from support import wire
from support.calls import UNMAPPED, argument, dispatch, words

LONG = 40  # dispatches: enough to be replayed from their recording
X_BYTES = 80 << 10
SIZES = [4, 100, 32 << 10, (32 << 10) + 4, X_BYTES]  # libzebind uses a memfd past 32 KiB


def job(*dispatches, **fields):
    return {"dispatches": list(dispatches), **fields}


def digit(number):
    return dispatch("append_digit", "x", number)


class Model:
    """Makes calls on "x", whose first word records their order, and says what each must answer."""

    def __init__(self, way, seed):
        self.random = random.Random(seed)
        self.x, self.failed = bytearray(X_BYTES), False
        self.prepared = {count: way.prepare(job(*[digit(1)] * count)) for count in (2, LONG)}

    @property
    def value(self):
        return int.from_bytes(self.x[:4], "little")

    def append(self, numbers):
        for number in numbers:
            self.x[:4] = words((self.value * 10 + number) % (1 << 32))

    def as_run(self, method, parameters, numbers, outcome="ok", printed="", own=None):
        """`own` is what the run's buffer "own" ends up with."""
        linked = self.random.random() < 0.3
        sizes = {"x": self.random.choice(SIZES)} if self.random.random() < 0.4 else {}
        if own:
            sizes["own"] = self.random.choice([size for size in SIZES if size <= len(own)])
        read = ["x"] if sizes.get("x") == X_BYTES else []
        ranges = [{"buffer": name, "size": size}
                  for name, size in sizes.items() if name not in read]
        call = method, {**parameters, "linked": linked, "read": read, "ranges": ranges}
        if linked and self.failed:
            return call, ("Cancelled", "", {})
        self.append(numbers)
        contents = {"x": self.x, "own": own}
        results = {name: bytes(contents[name][:size]) for name, size in sizes.items()}
        return call, (outcome, printed, results if outcome == "ok" else {})

    def run(self):
        numbers = [self.random.randrange(10) for _ in range(self.random.choice([0, 1, 1, 3, 400]))]
        return self.as_run("Run", job(*map(digit, numbers)), numbers)

    def run_with_own_buffer(self):
        size, filled = self.random.choice(SIZES), self.random.random() < 0.7
        data = self.random.randbytes(size) if filled else bytes(size)
        buffer = {"name": "own", **({"data": wire.inline(data)} if filled else {"size": size})}
        added = words(*((word + 7) % (1 << 32) for word, in struct.iter_unpack("<I", data)))
        parameters = job(dispatch("add", "own", 7, size=size // 4), digit(6), buffers=[buffer])
        return self.as_run("Run", parameters, [6], own=added)

    def replay(self):
        count, repeat = self.random.choice([2, LONG]), self.random.randint(1, 3)
        numbers, changes = [1] * count, []
        for index in self.random.choices(range(count), k=self.random.randrange(4)):
            numbers[index] = self.random.randrange(10)
            changes.append({"dispatch": index, "argument": 1, "value": argument(numbers[index])})
        parameters = {**self.prepared[count], "repeat": repeat, "changes": changes}
        return self.as_run("Replay", parameters, numbers * repeat)

    def say(self):
        parameters = job(dispatch("say", self.value), digit(2))
        return self.as_run("Run", parameters, [2], printed=f"said {self.value}\n")

    def fault(self):
        return self.as_run("Run", job(digit(3), dispatch("poke", UNMAPPED), digit(4)), [3], "Fault")

    def refusal(self):
        return self.as_run("Run", job(digit(5), dispatch("no")), [], "InvalidJob")

    def read_too_much(self):
        size = self.random.choice(SIZES)
        name, size_there = self.random.choice([("own", size), ("x", X_BYTES)])
        parameters = job(digit(7), buffers=[{"name": "own", "size": size}],
                         ranges=[{"buffer": name, "size": size_there + 1}])
        return ("Run", parameters), ("InvalidJob", "", {})

    def write(self):
        data, offset = self.random.randbytes(self.random.choice(SIZES)), self.random.choice([0, 2])
        fits = offset + len(data) <= X_BYTES
        if fits:
            self.x[offset:offset + len(data)] = data
        call = "WriteBuffer", {"name": "x", "offset": offset, "data": wire.inline(data)}
        return call, ("ok" if fits else "InvalidJob", "", {})

    def call(self):
        weights = {self.run: 8, self.replay: 4, self.run_with_own_buffer: 3, self.fault: 2,
                   self.say: 1, self.refusal: 1, self.read_too_much: 1, self.write: 1}
        call, expected = self.random.choices(list(weights), list(weights.values()))[0]()
        self.failed = expected[0] != "ok"
        return call, expected


def check(way, seed):
    model = Model(way, seed)
    for _ in range(6):
        calls, expected = zip(*[model.call() for _ in range(40)])
        assert way.answers(calls) == list(expected)
    assert way.answers([("Run", job(read=["x"]))]) == [("ok", "", {"x": model.x})]
