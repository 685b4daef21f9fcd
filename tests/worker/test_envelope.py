"""Varlink itself, and the decoding of parameters."""

import json
import socket
import time

import pytest

from support import paths, wire
from support.calls import MIB, dispatch, exceeded_limit, failure, invalid_field, message, words

SERVICE = "org.varlink.service"


def test_the_service_describes_itself(fresh):
    info = fresh.call(f"{SERVICE}.GetInfo")
    assert set(info) == {"vendor", "product", "version", "url", "interfaces"}
    assert info["interfaces"] == ["io.zebind", SERVICE]
    for name in info["interfaces"]:
        text = fresh.call(f"{SERVICE}.GetInterfaceDescription", {"interface": name})
        assert text == {"description": (paths.ROOT / f"proto/{name}.varlink").read_text()}


@pytest.mark.parametrize("method, parameters, expected", [
    ("io.zebind.Nope", {}, ("MethodNotFound", {"method": "io.zebind.Nope"})),
    ("io.other.Run", {}, ("InterfaceNotFound", {"interface": "io.other"})),
    ("io.zebind.admin.Status", {}, ("InterfaceNotFound", {"interface": "io.zebind.admin"})),
    (f"{SERVICE}.GetInfo", {"x": 1}, ("InvalidParameter", {"parameter": "x"})),
    (f"{SERVICE}.GetInterfaceDescription", {}, ("InvalidParameter", {"parameter": "interface"})),
    (f"{SERVICE}.GetInterfaceDescription", {"interface": "a.b"},
     ("InterfaceNotFound", {"interface": "a.b"})),
])
def test_what_is_not_served_gets_varlinks_own_error(fresh, method, parameters, expected):
    assert failure(fresh.call, method, parameters) == expected


@pytest.mark.parametrize("rest", ["", ',"parameters":null,"more":null', ',"upgrade":false'])
def test_parameters_and_flags_may_be_left_out(fresh, rest):
    fresh.pipeline(b'{"method":"io.zebind.ListDevices"%s}\0' % rest.encode())
    assert list(fresh.receive()) == ["parameters"]


@pytest.mark.parametrize("text", [
    b"", b"rubbish", b"[]", b"{}", b'{"method":1}', b'{"method":"\xff"}', b'"unclosed\\',
    b'{"method":"io.zebind.Cancel"} {}',
    b'{"method":"io.zebind.Cancel","method":"io.zebind.Cancel"}',
    b'{"method":"io.zebind.Cancel","parameters":[]}',
    b'{"method":"io.zebind.Cancel","more":1}',
    b'{"method":"io.zebind.Cancel","upgrade":true}',
    b'{"method":"io.zebind.Cancel","extra":1}',
    b'{"method":"io.zebind.ReadBuffer","parameters":{"offset":99999999999999999999}}',
])
def test_a_bad_message_is_refused_and_the_next_is_served(fresh, text):
    fresh.pipeline(text + b"\0", message("ListDevices"))
    assert fresh.outcomes(2) == ["InvalidJob", "ok"]


def test_a_call_can_come_in_pieces(fresh):
    for byte in message("Cancel"):
        fresh.pipeline(bytes([byte]))
        time.sleep(0.0002)
    assert fresh.outcome() == "ok"


def test_oneway_calls_take_effect_and_are_never_answered(client):
    client.pipeline(
        message("Run", client.job(dispatch("add", "x", 5), read=["x"]), oneway=True),
        message("ReadBuffer", {"name": "missing"}, oneway=True),
        message("ReadBuffer", {"name": "x"}, oneway=True, more=True),
        message("Nope", oneway=True),
        message("Cancel", {"unknown": 1}, oneway=True),
    )
    assert client.read("x") == words(5, 0, 0, 0)


def test_more_is_allowed_on_any_method(fresh):
    fresh.pipeline(message("ListDevices", more=True))
    assert "continues" not in fresh.receive()


def test_a_null_field_is_an_absent_one(client):
    args = [{"buffer": "x", "offset": None, "integer": None}, {"integer": 2, "null": None}]
    job = client.job(dispatch("add", *args, local=None, offset=None, program=None))
    job.update(dict.fromkeys("zebin device buffers read timeoutMs profile hints linked".split()))
    assert list(client.call("Run", job)) == ["summary"]
    assert client.read("x", offset=None, size=None, fd=None) == words(2, 0, 0, 0)


def one(**fields):
    return {"dispatches": [dispatch("add", "x", 1), {**dispatch("add", "x", 1), **fields}]}


def with_argument(value):
    return one(args=[{"buffer": "x"}, value])


def with_buffer(**fields):
    return {"buffers": [{"name": "b", **fields}]}


def with_image(**fields):
    image = {"kind": "image2d", "order": "r", "channel": "float", "width": 4, "height": 4}
    return with_buffer(image={**image, **fields})


@pytest.mark.parametrize("fields, path", [
    ({"unknown": 1}, "unknown"),
    ({"unknown": None}, "unknown"),
    ({"dispatches": None}, "dispatches"),
    ({"dispatches": {}}, "dispatches"),
    ({"dispatches": [None]}, "dispatches[0]"),
    ({"program": 99}, "program"),
    ({"program": "1"}, "program"),
    ({"program": None}, "program"),
    ({"zebin": {"base64": ""}}, "program"),
    ({"program": None, "zebin": {}}, "zebin"),
    ({"program": None, "zebin": {"base64": "?"}}, "zebin.base64"),
    ({"program": None, "zebin": {"base64": "", "fd": 0}}, "zebin"),
    ({"program": None, "zebin": {"fd": 0}}, "zebin.fd"),
    ({"timeoutMs": 0}, "timeoutMs"),
    ({"timeoutMs": -1}, "timeoutMs"),
    ({"timeoutMs": 1.5}, "timeoutMs"),
    ({"profile": 1}, "profile"),
    ({"device": "soft-dg2"}, "device"),
    ({"read": ["x", "y"]}, "read[1]"),
    ({"read": [1]}, "read[0]"),
    (one(extra=1), "dispatches[1].extra"),
    (one(kernel="nope"), "dispatches[1].kernel"),
    (one(program=99), "dispatches[1].program"),
    (one(**{"global": []}), "dispatches[1].global"),
    (one(local=[0]), "dispatches[1].local"),
    (one(**{"global": [1, 1, 1, 1]}), "dispatches[1].global"),
    (one(**{"global": [1, -1]}), "dispatches[1].global"),
    (one(local=[0]), "dispatches[1].local"),
    (one(local=[1, 1]), "dispatches[1].local"),
    (one(offset=[1, 1]), "dispatches[1].offset"),
    (one(args=[]), "dispatches[1].args"),
    (with_argument({}), "dispatches[1].args[1]"),
    (with_argument({"null": False}), "dispatches[1].args[1]"),
    (with_argument({"integer": 1, "real": 1}), "dispatches[1].args[1]"),
    (with_argument({"integer": 1, "offset": 0}), "dispatches[1].args[1]"),
    (with_argument({"integer": 1 << 32}), "dispatches[1].args[1]"),
    (with_argument({"real": 1.0}), "dispatches[1].args[1]"),
    (with_argument({"buffer": "y"}), "dispatches[1].args[1]"),
    (with_argument({"integer": 1.0}), "dispatches[1].args[1].integer"),
    (with_argument({"sampler": {"normalized": True, "addressing": "wrap", "filter": "linear"}}),
     "dispatches[1].args[1].sampler.addressing"),
    (with_buffer(), "buffers[0].size"),
    (with_buffer(size=0), "buffers[0].size"),
    (with_buffer(name="", size=4), "buffers[0].name"),
    (with_buffer(name="x", size=4), "buffers[0].name"),
    ({"buffers": [{"name": "b", "size": 4}] * 2}, "buffers[1].name"),
    (with_buffer(size=2, data=wire.inline(b"abc")), "buffers[0].size"),
    (with_buffer(data=wire.inline(b"")), "buffers[0].data"),
    (with_buffer(data={"base64": "AAAA", "size": 1}), "buffers[0].data.size"),
    (with_buffer(shared=True, data=wire.inline(b"abc")), "buffers[0].data"),
    (with_image(kind="cube"), "buffers[0].image.kind"),
    (with_image(order="xyz"), "buffers[0].image.order"),
    (with_image(width=0), "buffers[0].image.width"),
    (with_image(rowPitch=4), "buffers[0].image.rowPitch"),
])
def test_a_refusal_names_its_field_and_has_no_effect(client, fields, path):
    job = {**client.job(dispatch("add", "x", 1)), **fields}
    assert invalid_field(client.call, "Run", job) == path
    assert client.read("x") == bytes(16)


def test_a_misspelt_name_gets_the_near_one(client):
    client.create("weights", size=4)
    for job, near in [(client.job(timeoutMS=1), "timeoutMs"),
                      (client.job(read=["wieghts"]), "weights"),
                      (client.job(device="soft-tglp"), "soft-tgllp")]:
        assert f'"{near}"' in failure(client.call, "Run", job)[1]["message"]


def test_a_clients_text_comes_back_printable(client):
    _, error = failure(client.call, "ReadBuffer", {"name": "\x1b[2J\n"})
    assert error["message"].isprintable()


def test_a_message_may_have_16_mib_and_no_more(fresh):
    call = message("Cancel")[:-1]
    fresh.pipeline(call.ljust(16 * MIB) + b"\0")
    assert fresh.outcome() == "ok"
    fresh.pipeline(call.ljust(16 * MIB + 1))
    assert exceeded_limit(fresh.receive) == "message-size"
    fresh.pipeline(b"the rest of it\0", message("Cancel"))
    assert fresh.outcome() == "ok"


@pytest.mark.parametrize("value, limit", [
    (b"[" * 100000, "nesting"),
    (b"[" + b"{}," * MIB + b"{}]", "values"),
    (b"[" + b"0," * 4 * MIB + b"0]", "values"),
], ids=["deep", "objects", "numbers"])
def test_json_that_would_cost_too_much_is_refused_unparsed(fresh, value, limit):
    fresh.pipeline(b'{"method":"io.zebind.Run","parameters":{"dispatches":%s}}\0' % value)
    assert exceeded_limit(fresh.receive) == limit


def test_brackets_in_a_string_are_not_nesting(fresh):
    name = '\\"' + "[" * 200
    fresh.create(name, b"data")
    assert fresh.read(name) == b"data"


@pytest.mark.parametrize("fields, limit", [
    ({"dispatches": [{}] * 32769}, "dispatches"),
    ({"buffers": [{}] * 8193}, "buffers"),
    ({"read": ["n" * 256]}, "name-length"),
    ({"timeoutMs": 1 << 40}, "timeout"),
    (with_buffer(size=1 << 62), "buffer-size"),
])
def test_a_call_past_a_limit_is_refused(client, fields, limit):
    assert exceeded_limit(client.call, "Run", {**client.job(), **fields}) == limit


def test_a_half_closed_client_gets_all_its_answers(client):
    run = message("Run", client.job(dispatch("add", "x", 1)))
    client.pipeline(*[run] * 20, message("ReadBuffer", {"name": "x"}), b'{"half of a call')
    client.socket.shutdown(socket.SHUT_WR)
    replies = client.socket.makefile("rb").read().split(b"\0")
    assert len(replies) == 22 and replies[-1] == b""
    chunk = json.loads(replies[-2])["parameters"]["chunks"][0]
    assert chunk == {"buffer": "x", "offset": 0, **wire.inline(words(20, 0, 0, 0))}
