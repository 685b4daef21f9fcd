"""Buffers and arguments, as job files spell them."""

import json
import struct

import numpy as np
import pytest

NOTHING = "run: [{kernel: nothing, global: 1}]"
SQUARE = """\
zebin: square.zebin
buffers:
  in: {type: float, values: [1, 2, 3, 4.5]}
  out: {type: float, count: 4, save: out.bin}
run:
  - kernel: square
    global: 4
    args: [in, out, 4]
"""
AS_JSON = {
    "zebin": "square.zebin",
    "buffers": {"in": {"values": [1, 2, 3, 4.5]}, "out": {"count": 4, "save": "out.bin"}},
    "run": [{"kernel": "square", "global": [4], "args": ["in", "out", 4]}],
}


@pytest.mark.parametrize("saved", [
    SQUARE.encode(),
    SQUARE.encode("utf-8-sig"),
    SQUARE.replace("\n", "\r\n").encode("utf-16"),
    ("\ufeff" + SQUARE).encode("utf-16-be"),
    ("---\n# café\n" + SQUARE + "---\n").encode(),
    SQUARE.rstrip().encode(),
    json.dumps(AS_JSON, indent="\t").encode("utf-8-sig"),
    json.dumps(AS_JSON, separators=(",", ":")).encode(),
], ids=range(8))
def test_a_job_as_people_save_it_with_paths_relative_to_it(zebinctl, saved):
    folder = zebinctl.folder / "mes expériences"
    folder.mkdir()
    (zebinctl.folder / "square.zebin").rename(folder / "square.zebin")
    (folder / "le carré.yaml").write_bytes(saved)
    result = zebinctl("run", "mes expériences/le carré.yaml")
    assert (folder / "out.bin").read_bytes() == struct.pack("<4f", 1, 4, 9, 20.25)
    assert result.stdout == "" and "soft-tgllp" in result.stderr


@pytest.mark.parametrize("buffer, expected", [
    ("type: int, values: [-1, 0x10, 1_000, 1e3, 0xffffffff, 010]", [-1, 16, 1000, 1000, -1, 10]),
    ("type: ulong, values: [18446744073709551615]", [2**64 - 1]),
    ("type: int64, values: [-9223372036854775808]", [-2**63]),
    ("type: float, values: [.nan, -.inf, inf, 0.1, 2.5f, 0x1p-2]",
     ["nan", "-inf", "inf", 0.1, 2.5, 0.25]),
    ("type: double, values: [0.1, 1e300]", [0.1, 1e300]),
    ("type: half, values: [0.1, 65504]", [0.1, 65504]),
    ("type: short, values: [[1, 2], [3, 4]]", [[1, 2], [3, 4]]),
    ("type: int3, values: [1, 2, 3, 4, 5, 6]", [[1, 2, 3], [4, 5, 6]]),
    ("type: uchar2, count: 3, fill: [7, 8]", [[7, 8]] * 3),
    ("type: uchar, width: 3, height: 2, range: 6", [[0, 1, 2], [3, 4, 5]]),
    ("type: float, range: [0, 0.3, 0.1]", [0, 0.1, 0.2]),
    ("type: int, range: [3, 0, -1]", [3, 2, 1]),
])
def test_contents(zebinctl, buffer, expected):
    assert zebinctl.results(f"buffers: {{b: {{{buffer}}}}}\n{NOTHING}") == {"b": expected}


@pytest.mark.parametrize("kernel, argument, expected", [
    ("store_ulong", "18446744073709551615", [2**64 - 1]),
    ("store_ulong", "0x8000000000000001", [2**63 + 1]),
    ("store_ulong", "out.count", [1]),
    ("store_char", "-128", [-128]),
    ("store_half", "0.1", [0.1]),
    ("store_half", "nan", ["nan"]),
    ("store_float3", "[1, -inf, out.width]", [[1, "-inf", 1]]),
    ("store_float3", "2", [[2, 2, 2]]),
    ("store_real", "{float: 2}", [2]),
    ("store_real", "{base64: AACAPw==}", [1]),
    ("store_record", "[{char: -3}, {float2: [1.5, 2]}, {short: 9}]", [[-3, 1.5, 2, 9]]),
    ("is_null", "null", [-1]),
    ("is_null", "[5]", [5]),
    ("is_null", "{buffer: pair, offset: 4}", [7]),
])
def test_arguments_take_their_type_from_the_kernel(zebinctl, kernel, argument, expected):
    job = f"""buffers: {{out: {{count: 1}}, pair: {{type: int, values: [6, 7]}}}}
run: [{{kernel: {kernel}, global: 1, args: [out, {argument}]}}]"""
    assert zebinctl.results(job) == {"out": expected}


def test_named_arguments_local_memory_and_several_dispatches(zebinctl):
    job = """buffers: {data: {count: 4}}
run:
  - {kernel: ids, global: data, local: 2, offset: 3, args: [data]}
  - {kernel: reverse, global: 4, local: 4, args: {held: 16, data: data}}"""
    assert zebinctl.results(job) == {"data": [602, 502, 402, 302]}


def test_repeated_steps_with_values_that_change(zebinctl):
    job = """buffers: {a: {count: 1}, b: {count: 1}, f: {values: [1], print: true}}
run:
  - {kernel: twice, global: 1, args: [f], repeat: 10}
  - repeat: 4
    run:
      - {kernel: add, global: 1, args: [{each: [a, b]}, {each: [b, a]}, {from: 10, step: 5}]}
  - {kernel: twice, global: 1, args: [f]}"""
    assert zebinctl.results(job) == {"a": [70], "b": [45], "f": [2048]}


def test_an_image_and_a_sampler(zebinctl):
    job = """buffers:
  image: {type: uchar4, values: [[[0, 0, 0, 0], [255, 0, 51, 255]]], image: {order: bgra}}
run:
  - kernel: sample
    global: 1
    args: [image, {filter: linear, normalized: true}, [0.5, 0.5], {count: 1}]"""
    np.testing.assert_allclose(zebinctl.results(job)["out"], [[0.1, 0, 0.5, 0.5]], atol=1e-6)


def test_printed_results_keep_their_rows_and_vectors(zebinctl):
    job = "buffers: {m: {type: int2, shape: [2, 2], range: 8}, v: {type: float, values: [0.5]}}"
    assert zebinctl.run(f"{job}\n{NOTHING}").stdout == "m:\n  0,1 2,3\n  4,5 6,7\nv: 0.5\n"


@pytest.mark.parametrize("expectation, status", [
    ("expect: [2, nan]", 0),
    ("expect: [2, 0]", 1),
    ("expect: [2.1, nan]", 1),
    ("expect: [2.1, nan], tolerance: 0.11", 0),
    ("expect: [2.1, nan], tolerance: {relative: 0.04}", 1),
    ("expect: [2.1, nan], tolerance: {relative: 0.05}", 0),
    ("expect: [2.0000005, nan], tolerance: {ulp: 1}", 1),
    ("expect: [2.0000005, nan], tolerance: {ulp: 2}", 0),
])
def test_expectations(zebinctl, expectation, status):
    job = f"run: [{{kernel: twice, global: 2, args: [{{values: [1, nan], {expectation}}}]}}]"
    result = zebinctl.run(job, status=status)
    assert ("1 of 2 values differ" in result.stderr) == bool(status)


def test_one_kernel_needs_no_file(zebinctl):
    np.save(zebinctl.folder / "in put.npy", np.array([1, 2], "i4"))
    result = zebinctl("run", "k.zebin", "-k", "add", "-g", "2x1", "@in put.npy", "amount=-5",
                      "{like: from}")
    assert result.stdout == "to: -4 -3\n"
    result = zebinctl("run", "square.zebin", "--global=2", "-1,.5", "{count: 2}", "2")
    assert result.stdout.endswith(": 1 0.25\n")


def test_source_is_compiled_for_the_chosen_device(zebinctl):
    folder = zebinctl.folder / "my kernels"
    folder.mkdir()
    (folder / "base.h").write_text("#define BASE 40\n")
    (folder / "k.cl").write_bytes(
        b'\xef\xbb\xbf#include "base.h"\r\nkernel void k(global int *x) { *x = BASE + MORE; }\r\n')
    words = "run", "my kernels/k.cl", "-g", "1", "{count: 1}", "--device", "dg2"
    result = json.loads(zebinctl(*words, "--options", "-DMORE=2", "--json").stdout)
    assert (result["device"], result["buffers"]) == ("soft-dg2", {"x": [42]})
    assert "my kernels/k.cl:2:" in zebinctl(*words, status=4).stderr
