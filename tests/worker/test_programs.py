"""Devices, Load, Release and Explain."""

import os
import struct

import pytest

from support import calls, kernels, paths, wire
from support.calls import dispatch, exceeded_limit, failure, invalid_field, words


def load(client, zebin, **fields):
    return client.call("Load", {"zebin": wire.inline(zebin), **fields})


def test_every_device_is_described(fresh):
    devices = {device["target"]: device for device in fresh.call("ListDevices")["devices"]}
    assert {build.rsplit("-", 1)[0] for build in kernels.BUILDS} <= set(devices)
    for target, device in devices.items():
        assert (device["name"], device["driver"]) == (f"soft-{target}", "soft")
        assert all(device[key] > 0 for key in
                   ("maxGroupSize", "maxLocalMemory", "maxBufferSize", "maxTimeoutMs"))
    assert devices["tgllp"]["generation"] == "Xe-LP"
    assert devices["tgllp"]["features"] == ["images"]
    assert devices["pvc"]["features"] == ["fp64", "dpas"]


def test_load_describes_the_kernels(fresh):
    described = {kernel["name"]: kernel for kernel in fresh.load()["kernels"]}
    shapes = described["shapes"]
    assert shapes["requiredGroupSize"] == [8, 2, 1] and shapes["simd"] in (8, 16, 32)
    assert "requiredGroupSize" not in described["add"] and described["add"]["maxGroupSize"] >= 256
    assert shapes["parameters"] == [
        {"name": "out", "typeName": "float*", "kind": "buffer"},
        {"name": "real", "typeName": "float", "kind": "value", "size": 4},
        {"name": "scratch", "typeName": "int*", "kind": "local"},
        {"name": "bytes", "typeName": "uchar4", "kind": "value", "size": 4},
    ]
    assert [p["kind"] for p in described["brighten"]["parameters"]] == ["image", "image", "sampler"]
    assert [p.get("qualifiers") for p in described["brighten"]["parameters"]] == [
        ["read_only"], ["write_only"], None]
    assert shapes["attributes"] == "reqd_work_group_size(8,2,1)"


@pytest.mark.parametrize("build", kernels.BUILDS)
def test_a_zebin_selects_its_own_product(fresh, build):
    target = build.rsplit("-", 1)[0]
    assert load(fresh, kernels.zebin("ids_1d", build))["device"] == f"soft-{target}"


def test_an_archive_serves_the_named_device(fresh):
    archive = (paths.CONFORMANCE / "samples/square-fat-22.ar").read_bytes()
    assert load(fresh, archive, device="soft-dg2")["device"] == "soft-dg2"
    assert load(fresh, archive)["device"] == "soft-dg2"


def test_a_connection_keeps_its_device(client):
    other = kernels.zebin("ids_1d", "dg2-26")
    name, error = failure(load, client, other)
    assert name == "InvalidZebin" and "dg2" in error["message"] and "tgllp" in error["message"]
    assert invalid_field(load, client, other, device="soft-dg2") == "device"
    assert failure(load, client, other, device="nope")[0] == "NoSuchDevice"
    assert client.execute(device="soft-tgllp")["summary"]["device"] == "soft-tgllp"


def test_a_target_stands_for_a_device(fresh):
    _, error = failure(fresh.call, "DescribeDevice", {"device": "tgllq"})
    assert 'did you mean "tgllp"' in error["message"]
    assert load(fresh, kernels.zebin("ids_1d", "dg2-26"), device="dg2")["device"] == "soft-dg2"


def test_a_refused_call_takes_no_device(fresh):
    fresh.create("x", words(7))
    other = wire.inline(kernels.zebin("ids_1d", "dg2-26"))
    assert failure(load, fresh, b"rubbish", device="soft-skl")[0] == "InvalidZebin"
    assert failure(fresh.call, "Load", {"zebin": other, "device": "soft-skl"})[0] == "InvalidZebin"
    assert invalid_field(fresh.run, {"zebin": other, "dispatches": [dispatch("nope")]})
    assert invalid_field(fresh.run, {"program": 1, "device": "soft-skl", "dispatches": []})
    assert fresh.load()["device"] == "soft-tgllp"
    assert fresh.execute(dispatch("add", "x", 1), read=["x"])["buffers"] == {"x": words(8)}


def test_a_zebin_can_be_a_range_of_a_file(fresh):
    zebin = calls.zebin()
    with calls.memfd(b"abc" + zebin + b"def") as file:
        source = {"fd": 0, "offset": 3, "size": len(zebin)}
        fresh.program = fresh.call("Load", {"zebin": source}, [file.fileno()])["program"]
        os.pwrite(file.fileno(), bytes(len(zebin)), 3)
    assert fresh.execute(dispatch("say", 1))["printf"] == "said 1\n"


def test_a_huge_zebin_is_refused_unread(fresh):
    with calls.memfd() as file:
        file.truncate(1 << 40)
        assert exceeded_limit(fresh.call, "Load", {"zebin": {"fd": 0}}, [file.fileno()])


def test_each_program_keeps_its_own_globals(client):
    def count(**fields):
        job = {"dispatches": [dispatch("count", "x", **fields.pop("override", {}))], **fields}
        return struct.unpack_from("<I", client.run({**job, "read": ["x"]})["buffers"]["x"])[0]

    first, second = client.program, client.load()["program"]
    inline = wire.inline(calls.zebin())
    assert [count(program=first), count(program=first), count(program=second)] == [101, 102, 101]
    assert [count(zebin=inline), count(zebin=inline)] == [101, 101]
    assert count(zebin=inline, override={"program": first}) == 103
    assert count(program=first, override={"program": second}) == 102
    assert count(override={"program": second}) == 103


def test_programs_and_buffers_belong_to_their_connection(worker_daemon, client):
    with calls.Client(worker_daemon.socket) as other:
        assert invalid_field(other.run, client.job()) == "program"
        assert invalid_field(other.read, "x") == "name"


def test_release_is_all_or_nothing(client):
    everything = {"programs": [client.program], "buffers": ["x"]}
    for wrong, path in [({"buffers": ["x", "y"]}, "buffers[1]"), ({"prepared": [1]}, "prepared[0]"),
                        ({"programs": [client.program, 9]}, "programs[1]")]:
        assert invalid_field(client.call, "Release", {**everything, **wrong}) == path
    client.execute(dispatch("add", "x", 1))

    assert client.call("Release", {"programs": [client.program] * 2, "buffers": ["x"] * 2}) == {}
    assert invalid_field(client.read, "x") == "name"
    assert invalid_field(client.execute) == "program"
    released = client.program
    assert client.load()["program"] != released


@pytest.mark.parametrize("build, walker", [("tgllp-22", "GPGPU_WALKER"),
                                           ("dg2-22", "COMPUTE_WALKER"),
                                           ("cri-26", "COMPUTE_WALKER_2")])
def test_explain_decodes_a_job_for_any_product_and_takes_no_device(fresh, build, walker):
    fresh.create("x", size=4096)
    target = build.rsplit("-", 1)[0]
    job = {"zebin": wire.inline(calls.zebin(build)), "buffers": [{"name": "y", "size": 64}],
           "dispatches": [dispatch("add", "x", 12345, size=64), dispatch("say", 1),
                          dispatch("add", "y", 1)]}
    reply = fresh.call("Explain", job)
    assert reply == fresh.call("Explain", {**job, "device": target})
    assert reply == fresh.call("Explain", {**job, "device": f"soft-{target}"})
    assert reply["target"] == target
    assert [s["dispatch"] for s in reply["structures"] if s["name"] == walker] == [0, 1, 2]
    assert {s["kind"] for s in reply["structures"]} == {"command", "state", "payload"}
    assert any("12345" in f["value"] or "3039" in f["value"]
               for s in reply["structures"] if s["kind"] == "payload" for f in s["fields"])
    assert load(fresh, kernels.zebin("ids_1d", "skl-22"))["device"] == "soft-skl"
    assert fresh.read("x") == bytes(4096)


def test_explain_takes_a_loaded_program_and_checks_as_run_does(client):
    assert client.call("Explain", client.job(dispatch("add", "x", 1)))["target"] == "tgllp"
    assert client.read("x") == bytes(16)
    for job, path in [(client.job(dispatch("add", "y", 1)), "dispatches[0].args[0]"),
                      (client.job(device="dg2"), "program")]:
        assert invalid_field(client.call, "Explain", job) == path
    assert failure(client.call, "Explain", client.job(device="nope"))[0] == "NoSuchDevice"
