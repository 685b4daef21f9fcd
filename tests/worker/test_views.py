# SPDX-License-Identifier: MIT
"""Parts of buffers, images over them, chosen addresses, and copies and fills between all these."""

import fcntl
import random
import struct

import numpy
import pytest

from support import calls, daemon, render_node
from support.calls import MIB, copy, dispatch, fill, invalid_field, words

ADDRESS = 0x7F12_3450_0000
TARGETS = """bdw skl kbl cfl apl glk icllp ehl tgllp rkl adl-s adl-p adl-n dg1 dg2 pvc mtl arl-h
             bmg ptl nvl-p cri""".split()


def image(width, height, **fields):
    return {"kind": "image2d", "order": "r", "channel": "unsigned_int8", "width": width,
            "height": height, **fields}


def test_a_part_shares_its_parents_bytes_and_outlives_its_name(client):
    client.create("whole", words(*range(100)))
    client.create("part", parent="whole", offset=128, size=16)
    client.create("tail", parent="part", offset=8)
    client.execute(dispatch("add", "part", 100, size=4))
    assert client.read("whole", offset=124, size=24) == words(31, 132, 133, 134, 135, 36)
    client.call("Release", {"buffers": ["whole", "part"]})
    assert client.read("tail") == words(134, 135)
    assert invalid_field(client.read, "tail", size=9) == "size"


def test_a_part_of_a_shared_buffer_for_one_run(client):
    mapping = client.share("shared", words(1, 2, 3))
    part = [{"name": "part", "parent": "shared", "offset": 4, "size": 4}]
    job = client.job(dispatch("add", "part", 10), buffers=part)
    assert client.call("Explain", job)["structures"]
    assert client.run({**job, "read": ["part"]})["buffers"] == {"part": words(12)}
    assert mapping[:] == words(1, 12, 3)


def test_images_over_a_buffer(client):
    pixels = random.Random(1).randbytes(3 * 128)
    client.create("whole", pixels + bytes(3 * 128))
    client.create("in", parent="whole", image=image(100, 3, rowPitch=128))
    client.create("out", parent="whole", offset=3 * 128, image=image(100, 3, rowPitch=128))
    sampler = {"sampler": {"normalized": False, "addressing": "none", "filter": "nearest"}}
    client.execute(dispatch("brighten", "in", "out", sampler, size=[100, 3]))
    expected = numpy.frombuffer(pixels, "u1").reshape(3, 128).astype(int) + 1
    expected[:, 100:] = 0
    assert client.read("whole", offset=3 * 128) == expected.clip(0, 255).astype("u1").tobytes()


@pytest.mark.parametrize("fields, field", [
    ({"parent": "y"}, "parent"), ({"parent": "picture"}, "parent"), ({"offset": 4096}, "offset"),
    ({"offset": 4000, "size": 97}, "size"), ({"data": {"base64": "AA=="}}, "data"),
    ({"image": image(100, 2)}, "image.rowPitch"), ({"image": image(64, 2), "offset": 4}, "offset"),
    ({"image": image(64, 3, kind="image3d", depth=2)}, "image.height"),
    ({"image": image(64, 3, kind="image3d", depth=2, slicePitch=320)}, "image.slicePitch"),
    ({"image": image(64, 1, kind="image1d_array", layers=2, slicePitch=256)}, "image.slicePitch"),
    ({"image": image(64, 65)}, "size"),
])
def test_a_part_that_does_not_fit(client, fields, field):
    client.create("whole", size=4096)
    client.create("picture", image=image(8, 8))
    part = {"name": "part", "parent": "whole", **fields}
    assert invalid_field(client.call, "CreateBuffer", {"buffer": part}) == f"buffer.{field}"


def test_a_slice_pitch_lets_an_image_of_any_height_lie_over_a_buffer(client):
    client.create("whole", size=512)
    shape = image(64, 3, kind="image3d", depth=2, slicePitch=256)
    client.create("part", parent="whole", image=shape)
    calls.Queue(client).finish(fill({"buffer": "part", "origin": [0, 2, 1]}, b"x", 64))
    assert client.read("whole") == client.read("part") == bytes(384) + b"x" * 64 + bytes(64)


@pytest.fixture(params=[None, "i915", "xe"], ids=lambda driver: driver or "soft")
def on_each_driver(request):
    node = render_node.environment("tgllp", request.param) if request.param else {}
    with daemon.started(env=node) as running, calls.Client(running.socket) as client:
        client.load()
        yield client
        assert render_node.reports(running.log(), "refused") == []


def test_pointers_at_chosen_addresses(on_each_driver):
    client = on_each_driver
    client.create("own", size=4096, address=ADDRESS)
    shared = client.share("shared", bytes(4096), address=ADDRESS + 4096)
    client.execute(dispatch("locate", {"address": ADDRESS + 4096 + 8}, {"address": ADDRESS + 40}))
    assert struct.unpack_from("<Q", shared, 8) == (ADDRESS + 40,)

    client.execute(dispatch("poke", ADDRESS + 40), dispatch("poke", ADDRESS + 4096))
    assert client.read("own", offset=40, size=4) == shared[:4] == words(1)
    client.execute(dispatch("locate", {"address": ADDRESS + 4096}, {"address": ADDRESS - 4}))
    assert struct.unpack_from("<Q", shared) == (ADDRESS - 4,)

    for address in (ADDRESS - 4096, ADDRESS + 1, 4096, 1 << 47):
        assert invalid_field(client.create, "b", size=8192, address=address) == "buffer.address"
    client.call("Release", {"buffers": ["own"]})
    client.create("again", size=8192, address=ADDRESS - 4096)
    assert client.read("again") == bytes(8192)


def test_a_shared_buffer_at_an_address_is_never_copied():
    with daemon.started(env=render_node.environment("bmg", "xe")) as running:
        with calls.Client(running.socket) as client, calls.memfd(bytes(8192),
                                                                 fcntl.F_SEAL_SHRINK) as file:
            client.load(zebin=calls.wire.inline(calls.zebin("bmg-26")))
            buffer = {"name": "b", "shared": True, "data": {"fd": 0, "offset": 4},
                      "address": ADDRESS}
            error, parameters = calls.failure(client.call, "CreateBuffer", {"buffer": buffer},
                                              [file.fileno()])
            assert (error, parameters["feature"]) == ("Unsupported", "shared-in-place")

            client.share("gate", words(1, 0), address=ADDRESS)
            error, parameters = calls.failure(client.execute, dispatch("hold", "gate"))
            assert (error, parameters["feature"]) == ("Unsupported", "shared-atomics")

            client.call("Release", {"buffers": ["gate"]})
            shared = client.share("plain", words(1, 0), address=ADDRESS + 65536, noAtomics=True)
            client.create("own", data=words(1, 0))
            client.execute(dispatch("hold", "own"), dispatch("add", "plain", 1))
            assert shared[:4] == words(2)
            assert not client.call("DescribeDevice")["sharedAtomics"]


def box_in(data, offset, size, row_pitch, slice_pitch):
    strides = slice_pitch, row_pitch, 1
    return numpy.lib.stride_tricks.as_strided(data[offset:], size[::-1], strides)


@pytest.mark.parametrize("target", TARGETS)
def test_copies_and_fills_agree_with_numpy(fresh, target):
    rng = random.Random(target)
    queue = calls.Queue(fresh, device=f"soft-{target}")
    model = {name: numpy.frombuffer(rng.randbytes(40000), "u1").copy() for name in "ab"}
    for name, data in model.items():
        fresh.create(name, data.tobytes())

    def place(name, size, unit=1):
        row_pitch = size[0] + unit * rng.choice([0, 1, 16])
        slice_pitch = row_pitch * size[1] + unit * rng.choice([0, 3])
        offset = rng.choice([rng.randrange(300), 16 * rng.randrange(20)])
        box = {"buffer": name, "offset": offset, "rowPitch": row_pitch, "slicePitch": slice_pitch}
        return box, box_in(model[name], offset, size, row_pitch, slice_pitch)

    commands = []
    for _ in range(20):
        unit = 1 << rng.randrange(8)
        size = [unit * rng.choice([1, 3, 17]), rng.randrange(1, 4), rng.randrange(1, 3)]
        (to, to_box), (source, source_box) = (place(name, size) for name in rng.sample("ab", 2))
        to_box[:] = source_box
        commands.append(copy(to, source, *size))

        to, to_box = place(rng.choice("ab"), size, unit)
        pattern = rng.randbytes(unit)
        to_box[:] = numpy.frombuffer(pattern * (size[0] // unit), "u1")
        commands.append(fill(to, pattern, *size))
    queue.finish(*commands, copy("a", "b", 0), fill({"buffer": "a", "offset": 40000}, b"x", 0))
    assert {name: fresh.read(name) for name in model} == {
        name: data.tobytes() for name, data in model.items()}


@pytest.mark.parametrize("shape, extents", [
    ({"kind": "image3d", "height": 5, "depth": 3}, (3, 5, 7)),
    ({"kind": "image1d_array", "layers": 3}, (3, 1, 7)),
], ids=["3d", "1d-array"])
def test_copies_and_fills_of_images(client, shape, extents):
    pixels = numpy.arange(numpy.prod(extents), dtype="u4").reshape(extents)
    shape = {"order": "r", "channel": "unsigned_int32", "width": 7, **shape}
    client.create("in", pixels.tobytes(), image=shape)
    client.create("out", image=shape)
    client.create("flat", size=3 * 4 * 2)

    calls.Queue(client).finish(
        fill("out", words(9), 7 * 4, *extents[1::-1]),
        copy({"buffer": "out", "origin": [1, 0, 1]}, {"buffer": "in", "origin": [4]}, 3 * 4, 1, 2),
        copy("flat", {"buffer": "in", "origin": [2, 0, 1]}, 3 * 4, 1, 2))
    expected = numpy.full(extents, 9, "u4")
    expected[1:3, 0, 1:4] = pixels[0:2, 0, 4:7]
    assert client.read("out") == expected.tobytes()
    assert client.read("flat") == pixels[1:3, 0, 2:5].tobytes()


def test_a_copy_past_4_gib(tmp_path):
    (tmp_path / "config").write_text("{total_memory: 8GiB, defaults: {memory: 8GiB}}")
    with daemon.started("--config", tmp_path / "config") as running:
        with calls.Client(running.socket) as client:
            queue = calls.Queue(client)
            client.create("large", words(5), size=4096 * MIB + 8)
            queue.finish(copy({"buffer": "large", "offset": 4096 * MIB + 4}, "large", 4))
            assert client.read("large", offset=4096 * MIB) == words(0, 5)


@pytest.mark.parametrize("command, field", [
    (copy("x", "y", 1), "copy.from.buffer"), (copy("x", "x", 17), "copy.to"),
    (copy("x", {"buffer": "x", "offset": 1}, 8, 2), "copy.from"),
    (copy("x", "x", 2**62, 2**62, 2**62), "copy.to"),
    (copy({"buffer": "x", "rowPitch": 3}, "x", 4, 2), "copy.to.rowPitch"),
    (copy({"buffer": "x", "slicePitch": 7}, "x", 4, 2), "copy.to.slicePitch"),
    (copy({"buffer": "x", "origin": [1]}, "x", 1), "copy.to.origin"),
    (fill({"buffer": "picture", "offset": 1}, b"x", 1), "fill.to"),
    (fill({"buffer": "picture", "origin": [1, 7]}, b"x", 1, 2), "fill.to"),
    (fill("x", b"abc", 6), "fill.pattern"), (fill("x", b"ab", 3), "fill.pattern"),
    (fill("x", b"", 3), "fill.pattern"),
])
def test_a_copy_or_fill_that_does_not_fit(client, command, field):
    client.create("picture", image=image(8, 8))
    assert invalid_field(calls.Queue(client).submit, command) == f"commands[0].{field}"


def test_a_device_is_described(fresh):
    described = fresh.call("DescribeDevice", {"device": "soft-bmg"})
    assert described["device"] in fresh.call("ListDevices")["devices"]
    assert {key: described[key] for key in ("ipVersion", "discrete", "subslices", "subGroupSizes")
            } == {"ipVersion": [20, 1, 0], "discrete": True, "subslices": 20,
                  "subGroupSizes": [16, 32]}
    assert described["addresses"][0] <= ADDRESS < described["addresses"][1]
    assert {"order": "rgba", "channel": "float", "writable": True} in described["images"]["formats"]
    assert "images" not in fresh.call("DescribeDevice", {"device": "soft-pvc"})
    assert fresh.load()["device"] == "soft-tgllp"
