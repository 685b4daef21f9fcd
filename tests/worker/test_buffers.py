"""Buffers, images, and the descriptors that fill and take them."""

import base64
import fcntl
import mmap
import os
import random
import select
import socket

import pytest

from support import calls, wire
from support.calls import MIB, dispatch, exceeded_limit, invalid_field, memfd, message, words

NEAREST = {"sampler": {"normalized": False, "addressing": "none", "filter": "nearest"}}


def noise(size):
    return random.Random(size).randbytes(size)


@pytest.fixture(params=["before a device", "with a device"])
def anytime(request, fresh):
    if request.param == "with a device":
        fresh.load()
    return fresh


@pytest.fixture(params=["memfd", "file"])
def new_file(request, tmp_path):
    """The daemon handles the one on its loop, and the other on a thread."""
    def regular(data=b""):
        (tmp_path / "data").write_bytes(data)
        return open(tmp_path / "data", "r+b", buffering=0)
    return memfd if request.param == "memfd" else regular


def test_a_buffer_is_its_data_and_then_zeros(anytime):
    anytime.create("b", b"abc", size=9)
    anytime.call("WriteBuffer", {"name": "b", "offset": 6, "data": wire.inline(b"de")})
    assert anytime.read("b") == b"abc\0\0\0de\0"
    assert anytime.read("b", offset=7) == b"e\0"
    assert anytime.read("b", offset=9) == b""
    assert anytime.call("ReadBuffer", {"name": "b", "offset": 1, "size": 2}) == {
        "chunks": [{"buffer": "b", "offset": 1, **wire.inline(b"bc")}]}
    anytime.load()
    assert anytime.read("b") == b"abc\0\0\0de\0"


@pytest.mark.parametrize("method, fields, path", [
    ("WriteBuffer", {"offset": 14, "data": wire.inline(b"abc")}, "data"),
    ("WriteBuffer", {"offset": 17, "data": wire.inline(b"")}, "offset"),
    ("WriteBuffer", {"offset": (1 << 63) - 1, "data": wire.inline(b"a")}, "offset"),
    ("WriteBuffer", {"name": "y", "data": wire.inline(b"a")}, "name"),
    ("ReadBuffer", {"offset": 17}, "offset"),
    ("ReadBuffer", {"offset": 8, "size": 9}, "size"),
    ("ReadBuffer", {"fdOffset": 0}, "fdOffset"),
    ("ReadBuffer", {"fd": 0}, "fd"),
])
def test_a_range_outside_the_buffer_is_refused(client, method, fields, path):
    assert invalid_field(client.call, method, {"name": "x", **fields}) == path
    assert client.read("x") == bytes(16)


def test_a_name_is_taken_until_its_buffer_goes(client):
    assert invalid_field(client.create, "x", size=4) == "buffer.name"
    for value in (1, 2):
        result = client.execute(dispatch("add", "t", value), read=["t"],
                                buffers=[{"name": "t", "size": 4}])
        assert result["buffers"] == {"t": words(value)}
    assert invalid_field(client.read, "t") == "name"
    client.execute(dispatch("add", "x", 1))
    client.call("Release", {"buffers": ["x"]})
    client.create("x", size=16)
    assert client.read("x") == bytes(16)


def test_a_buffer_keeps_its_address_until_it_is_released(client):
    client.create("data", size=4)
    locate = dispatch("locate", "x", "data")
    found = client.execute(locate, read=["x"])["buffers"]["x"]
    client.create("more", size=MIB)
    assert client.execute(locate, read=["x"])["buffers"]["x"] == found

    poke = dispatch("poke", int.from_bytes(found[:8], "little"))
    assert client.execute(poke, read=["data"])["buffers"]["data"] == words(1)
    client.call("Release", {"buffers": ["data"]})
    assert calls.failure(client.execute, poke)[0] == "Fault"


@pytest.mark.parametrize("size", [100, 20 * MIB])
def test_data_goes_in_and_out_by_descriptor(anytime, new_file, size):
    data = noise(size)
    with new_file(b"head" + data + b"tail") as file:
        fds = [file.fileno()]
        file.seek(2)
        source = {"fd": 0, "offset": 4, "size": size}
        anytime.call("CreateBuffer", {"buffer": {"name": "b", "data": source}}, fds)
        anytime.call("WriteBuffer", {"name": "b", "data": {"fd": 0, "offset": 4 + size}}, fds)
        assert anytime.call("ReadBuffer", {"name": "b", "fd": 0, "fdOffset": 10}, fds) == {}
        assert file.tell() == 2
        assert os.pread(fds[0], 2 * size, 0) == b"head" + data[:6] + b"tail" + data[4:]


def test_pipelined_descriptors_belong_to_their_own_calls(client, gate):
    client.send("Run", client.job(gate.dispatch))
    for index in range(40):
        client.send("Cancel" if index == 39 else "ListDevices", {})
        with memfd(b"wrong") as unused, memfd(words(index)) as file:
            buffer = {"name": f"b{index}", "data": {"fd": 1}}
            client.send("CreateBuffer", {"buffer": buffer}, fds=[unused.fileno(), file.fileno()])
    client.send("WriteBuffer", {"name": "x", "data": {"fd": 0}})
    assert client.outcomes(82) == ["Cancelled", *["ok"] * 80, "InvalidJob"]
    assert all(client.read(f"b{index}") == words(index) for index in range(40))


def test_a_descriptor_is_read_when_its_turn_comes(client, gate, new_file):
    with new_file(b"old!") as file:
        client.send("Run", client.job(gate.dispatch))
        client.send("Run", client.job(buffers=[{"name": "b", "data": {"fd": 0}}], read=["b"]),
                    fds=[file.fileno()])
        gate.wait_until_reached()
        file.write(b"newer")
        gate.open()
        assert client.outcome() == "ok"
        chunk, = client.receive()["parameters"]["chunks"]
        assert base64.b64decode(chunk["base64"]) == b"newer"


def test_only_files_that_can_be_read_or_written_are_taken(client, tmp_path):
    (tmp_path / "file").write_bytes(b"data")
    write = {"name": "x", "data": {"fd": 0}}
    read = {"name": "x", "fd": 0}
    neither = [*os.pipe(), socket.socket(socket.AF_UNIX).detach(), os.open(tmp_path, os.O_RDONLY),
               os.open(tmp_path / "file", os.O_PATH), os.eventfd(0)]
    unreadable = [os.open(tmp_path / "file", os.O_WRONLY)]
    unwritable = [os.open(tmp_path / "file", flags)
                  for flags in (os.O_RDONLY, os.O_RDWR | os.O_APPEND)]
    with memfd(bytes(16), fcntl.F_SEAL_WRITE) as sealed:
        for fd in neither + unreadable:
            assert invalid_field(client.call, "WriteBuffer", write, [fd]) == "data.fd"
        for fd in [*neither, *unwritable, sealed.fileno()]:
            assert invalid_field(client.call, "ReadBuffer", read, [fd]) == "fd"
    for fd in neither + unreadable + unwritable:
        os.close(fd)
    assert (tmp_path / "file").read_bytes() == b"data"


@pytest.mark.parametrize("fields, path", [({"offset": 5}, "data.offset"),
                                          ({"offset": 2, "size": 3}, "data.size")])
def test_a_range_outside_the_file_is_refused(client, new_file, fields, path):
    with new_file(b"data") as file:
        write = {"name": "x", "data": {"fd": 0, **fields}}
        assert invalid_field(client.call, "WriteBuffer", write, [file.fileno()]) == path


@pytest.mark.parametrize("text", [message("Cancel"), message("Nope"), b"rubbish\0"])
def test_descriptors_that_a_call_does_not_use_are_closed(fresh, text):
    reader, writer = os.pipe()
    socket.send_fds(fresh.socket, [text], [writer] * 253)
    os.close(writer)
    fresh.outcome()
    assert select.select([reader], [], [], 60)[0] and os.read(reader, 1) == b""
    os.close(reader)


def test_too_many_descriptors_are_refused(fresh):
    text = message("Cancel")
    with memfd() as file:
        for part in (text[:5], text[5:]):
            socket.send_fds(fresh.socket, [part], [file.fileno()] * 200)
    assert exceeded_limit(fresh.receive) == "descriptors"


def test_a_large_buffer_comes_in_ordered_chunks(client):
    data = noise(20 * MIB + 1)
    with memfd(data) as file:
        buffer = {"name": "b", "data": {"fd": 0}}
        client.call("CreateBuffer", {"buffer": buffer}, [file.fileno()])
    assert client.execute(read=["x", "b", "x"])["buffers"] == {"x": bytes(16), "b": data}

    client.send("ReadBuffer", {"name": "b", "offset": 5}, more=True)
    received, reply = bytearray(data[:5]), {"continues": True}
    while reply.get("continues"):
        reply = client.receive()
        for chunk in reply["parameters"]["chunks"]:
            assert chunk["offset"] == len(received) and len(chunk["base64"]) <= MIB
            received += base64.b64decode(chunk["base64"])
    assert received == data


def test_a_reply_that_would_be_too_long_is_refused_beforehand(client):
    client.create("b", size=12 * MIB)
    job = client.job(dispatch("add", "x", 1), read=["b"])
    assert exceeded_limit(client.call, "Run", job) == "message-size"
    assert exceeded_limit(client.read, "b") == "message-size"
    assert client.read("x") == bytes(16)
    assert client.read("b", size=12 * MIB - 16384) == bytes(12 * MIB - 16384)


def test_a_shared_buffer_is_the_clients_memfd(anytime):
    shared = anytime.share("s", words(1, 2))
    anytime.load()
    shared[:4] = words(10)
    anytime.execute(dispatch("add", "s", 5, size=2))
    assert shared[:] == words(15, 7)
    shared[4:] = words(9)
    anytime.call("WriteBuffer", {"name": "s", "data": wire.inline(words(3))})
    assert shared[:] == anytime.read("s") == words(3, 9)


@pytest.mark.parametrize("offset", [64, 4096, 4100])
def test_a_run_can_share_a_range_of_a_memfd(client, offset):
    with memfd(bytes(8192), fcntl.F_SEAL_SHRINK) as file:
        buffer = {"name": "s", "shared": True, "data": {"fd": 0, "offset": offset, "size": 8}}
        client.run(client.job(dispatch("add", "s", 1, size=2), buffers=[buffer]), [file.fileno()])
        assert file.read() == bytes(offset) + words(1, 1) + bytes(8184 - offset)


def test_only_a_writable_memfd_that_cannot_shrink_is_shared(client, tmp_path):
    def refused(file, **fields):
        with file:
            buffer = {"name": "s", "shared": True, "data": {"fd": 0}, **fields}
            return invalid_field(client.call, "CreateBuffer", {"buffer": buffer}, [file.fileno()])

    (tmp_path / "file").write_bytes(b"data")
    assert refused(open(tmp_path / "file", "r+b")) == "buffer.data.fd"
    assert refused(memfd(b"data")) == "buffer.data.fd"
    assert refused(memfd(b"data", fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_WRITE)) == "buffer.data.fd"
    assert refused(memfd(b"data", fcntl.F_SEAL_SHRINK), size=8) == "buffer.size"


def test_a_hole_in_a_shared_buffer_reads_as_zeros(client):
    shared = client.share("s", b"\xff" * 8192)
    client.execute(dispatch("add", "s", 0))
    shared.madvise(mmap.MADV_REMOVE)
    client.execute(dispatch("add", "s", 1))
    assert shared[:] == client.read("s") == words(1) + bytes(8188)


def image(**fields):
    return {"kind": "image2d", "order": "r", "channel": "unsigned_int8", "width": 3, "height": 2,
            **fields}


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("pitch, before, after", [
    (None, b"abcdef", b"bcdefg"),
    (5, b"abc..def..", b"bcd..efg.."),
    (128, b"abc".ljust(128) + b"def".ljust(128), b"bcd".ljust(128) + b"efg".ljust(128)),
], ids=["packed", "pitched", "aligned"])
def test_an_image_keeps_the_clients_layout(anytime, shared, pitch, before, after):
    make = anytime.share if shared else anytime.create
    make("in", before, image=image(rowPitch=pitch))
    mapping = make("out", before, image=image(rowPitch=pitch))
    anytime.load()
    result = anytime.execute(dispatch("brighten", "in", "out", NEAREST, size=[3, 2]), read=["out"])
    assert result["buffers"]["out"] == anytime.read("out") == after
    assert not shared or mapping[:] == after


def test_ranges_of_an_image_skip_its_padding(client, new_file):
    data = noise(3 * 300 * 4)
    with new_file(data) as file:
        shape = image(kind="image3d", height=300, depth=4)
        buffer = {"name": "i", "image": shape, "data": {"fd": 0}}
        client.call("CreateBuffer", {"buffer": buffer}, [file.fileno()])
        client.call("WriteBuffer", {"name": "i", "offset": 898, "data": wire.inline(b"across")})
        data = data[:898] + b"across" + data[904:]
        assert client.read("i", offset=890, size=20) == data[890:910]
        client.call("ReadBuffer", {"name": "i", "offset": 1, "fd": 0}, [file.fileno()])
        assert file.read(len(data) - 1) == data[1:]
    assert invalid_field(client.create, "j", image=image(), size=7) == "buffer.size"
    assert invalid_field(client.create, "j", bytes(7), image=image()) == "buffer.data"


def test_a_connection_has_a_limited_number_of_buffers(fresh):
    for first in range(0, 8192, 512):
        fresh.pipeline(*[message("CreateBuffer", {"buffer": {"name": f"b{index}", "size": 1}})
                         for index in range(first, first + 512)])
        assert set(fresh.outcomes(512)) == {"ok"}
    assert exceeded_limit(fresh.create, "last", size=1) == "buffers"
    fresh.call("Release", {"buffers": ["b77"]})
    fresh.create("last", size=1)
