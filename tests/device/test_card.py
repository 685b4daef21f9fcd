# SPDX-License-Identifier: MIT
"""Bytes go to and from a card's memory by every road, and the CPU never touches that memory."""

import base64
import contextlib
import random

import numpy
import pytest

from support import calls, daemon, kernels, render_node, wire
from support.calls import MIB, dispatch, message

WINDOW = 4 * MIB
TABLE_WORDS = 40000
SOURCE = f"""
kernel void add(global uint *data, uint amount) {{ data[get_global_id(0)] += amount; }}

constant uint table[{TABLE_WORDS}] = {{ [1] = 11, [{TABLE_WORDS - 1}] = 12 }};
kernel void look_up(global uint *data) {{ data[0] = table[data[0]]; printf("%s", "found"); }}

kernel void pixel(read_only image2d_t image, global uint *out, int x, int y)
{{
    out[0] = read_imageui(image, (int2)(x, y)).x;
}}
"""


class Client(calls.Client):
    def load(self):
        zebin = wire.inline(kernels.compile_source(SOURCE, self.build))
        self.program = self.call("Load", {"zebin": zebin})["program"]

    def stream(self, method, parameters):
        self.send(method, parameters, more=True)
        data = b""
        while True:
            reply = self.receive()
            data += b"".join(base64.b64decode(chunk["base64"])
                             for chunk in reply.get("parameters", {}).get("chunks", []))
            if not reply.get("continues"):
                return data


@contextlib.contextmanager
def on_card(build, driver, *flags):
    environment = render_node.environment(build.rsplit("-", 1)[0], driver, "small-bar", meter=True)
    with daemon.started(*flags, env=environment) as running:
        with Client(running.socket) as client:
            client.build = build
            yield client
        calls.wait_until(lambda: len(render_node.reports(running.log(), "leaked")) > 0)
        assert render_node.reports(running.log(), "refused") == []
        assert render_node.traffic(running.log()) == (0, 0)


@pytest.fixture(params=[("dg2-22", "i915"), ("dg2-22", "xe"), ("bmg-26", "xe")], ids="-".join)
def card(request):
    with on_card(*request.param) as client:
        yield client


def noise(size):
    return random.Random(size).randbytes(size)


def plus(data, amount):
    return (numpy.frombuffer(data, "u4") + amount).astype("u4").tobytes()


def test_ranges_of_any_alignment(card, tmp_path):
    size = WINDOW + 70001
    expected = bytearray(size)
    rng = random.Random(2)
    card.load()
    card.create("big", size=size)
    lengths = [1, 2, 15, 16, 17, 2049, 300000, WINDOW + 33]
    with open(tmp_path / "file", "w+b", buffering=0) as file:
        for length in lengths * 2:
            offset = rng.randrange(size - length)
            data = noise(length + 1)[rng.randrange(2):][:length]
            expected[offset:offset + length] = data
            (tmp_path / "file").write_bytes(data)
            source = rng.choice([wire.inline(data), {"fd": 0}])
            card.call("WriteBuffer", {"name": "big", "offset": offset, "data": source},
                      [file.fileno()])
        for length in lengths:
            part = {"name": "big", "offset": rng.randrange(size - length), "size": length}
            assert card.stream("ReadBuffer", part) == expected[part["offset"]:][:length]
        card.call("ReadBuffer", {"name": "big", "fd": 0}, [file.fileno()])
    assert (tmp_path / "file").read_bytes() == expected == card.read("big")


def test_pipelined_runs_each_read_their_own_results(card):
    data = noise(80000)
    card.load()
    card.create("kept", data)

    def run(name, **fields):
        return message("Run", card.job(dispatch("add", name, 1, size=20000), **fields))

    own = [{"name": "own", "data": wire.inline(data)}]
    card.pipeline(run("kept", read=["kept"]), run("kept"), run("own", buffers=own, read=["own"]),
                  run("kept", read=["kept"]), run("kept"))
    results = [[base64.b64decode(chunk["base64"])
                for chunk in card.receive()["parameters"].get("chunks", [])] for _ in range(5)]
    assert results == [[plus(data, 1)], [], [plus(data, 1)], [plus(data, 3)], []]


def test_many_buffers_in_one_run(card):
    sizes = [3 * MIB, 8, 2 * MIB, 70000]
    card.load()
    for size in sizes:
        card.create(str(size), noise(size))
    job = card.job(dispatch("add", "8", 0), read=[str(size) for size in sizes])
    assert card.stream("Run", job) == b"".join(map(noise, sizes))


def test_what_came_before_the_device_and_a_large_program(card):
    card.create("early", calls.words(TABLE_WORDS - 1) + noise(100000))
    card.load()
    assert card.execute(dispatch("look_up", "early"))["printf"] == "found"
    assert card.read("early") == calls.words(12) + noise(100000)


def test_an_image_with_padded_rows(card):
    width, height = 4099, 1100
    pixels = noise(width * height)
    card.load()
    card.create("out", size=4)
    card.create("image", pixels, image={"kind": "image2d", "order": "r", "width": width,
                                        "channel": "unsigned_int8", "height": height})
    card.execute(dispatch("pixel", "image", "out", width - 1, height - 1))
    assert card.read("out") == calls.words(pixels[-1])
    assert card.stream("ReadBuffer", {"name": "image", "offset": 5}) == pixels[5:]


@pytest.mark.parametrize("shape, size", [
    ({"kind": "image2d_array", "layers": 2, "levels": 3}, 2 * (1400 * 800 + 700 * 400 + 350 * 200)),
    ({"kind": "image2d_msaa", "samples": 2}, 2 * 1400 * 800)], ids=["levels", "samples"])
def test_an_image_whose_rows_lie_among_each_other(card, shape, size):
    pixels = bytearray(noise(4 * size))
    card.load()
    with calls.memfd(pixels) as file:
        image = {"order": "r", "channel": "float", "width": 1400, "height": 800, **shape}
        card.call("CreateBuffer", {"buffer": {"name": "image", "image": image, "data": {"fd": 0}}},
                  [file.fileno()])
    offset = len(pixels) - 600001
    pixels[offset:offset + 50000] = patch = noise(50000)
    card.call("WriteBuffer", {"name": "image", "offset": offset, "data": wire.inline(patch)})
    assert card.stream("ReadBuffer", {"name": "image"}) == pixels


def test_a_shared_buffer_that_is_copied(card):
    data = noise(MIB)
    card.load()
    with calls.memfd(bytes(4) + data, calls.fcntl.F_SEAL_SHRINK) as file:
        buffer = {"name": "shared", "shared": True, "data": {"fd": 0, "offset": 4}}
        card.run(card.job(dispatch("add", "shared", 1, size=MIB // 4), buffers=[buffer]),
                 [file.fileno()])
        assert file.read() == bytes(4) + plus(data, 1)


def test_a_cancel_during_an_upload_costs_only_that_run(card):
    card.load()
    card.create("kept", noise(70000))
    with calls.memfd(noise(6 * WINDOW)) as file:
        own = [{"name": "own", "data": {"fd": 0}}]
        card.send("Run", card.job(dispatch("add", "own", 1), buffers=own), fds=[file.fileno()])
        card.send("Cancel", {})
    assert card.outcomes(2) in (["Cancelled", "ok"], ["ok", "ok"])
    assert card.read("kept") == noise(70000)


def test_a_tenant_at_its_limit_can_still_read(tmp_path):
    (tmp_path / "config").write_text("defaults: {memory: 8MiB}")
    with on_card("dg2-22", "xe", "--config", tmp_path / "config") as card:
        card.load()
        card.create("first", size=MIB)
        with pytest.raises(wire.CallError, match="LimitExceeded"):
            for index in range(128):
                card.create(str(index), size=64 * 1024)
        assert card.read("first") == bytes(MIB)
