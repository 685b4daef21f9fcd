"""What is checked, and how a finding or a Fault tells of it."""

import struct

import pytest

from check import jobs
from support import calls, kernels, render_node, service, wire
from support import daemon as daemons

IN, OUT = jobs.BUFFERS
UNWRITTEN_IN = {"name": "in", "size": 512, "uninitialized": True}
ADDRESS = 1 << 46


@pytest.fixture(params=["tgllp-26", "bmg-26"])
def client(request, daemon):
    """One reaches buffers through surfaces, and the other by address."""
    with calls.Client(daemon.socket) as client:
        client.program = jobs.load(client, "kernels.cl", request.param)
        yield client


def findings(client, *job, **fields):
    return jobs.findings(client, client.program, *job, **fields)


def addresses(*job, **fields):
    return [finding["address"] for finding in findings(*job, **fields)]


def test_a_finding_has_its_place_as_members(client):
    (found,) = findings(client, "shift", "in", "out", 3)
    assert found.pop("instruction").startswith("send") and found.pop("instructionOffset") > 0
    assert found == {
        "kind": "out-of-bounds", "count": 3, "kernel": "shift", "file": "k.cl",
        "line": jobs.line_of("out[G + distance]"), "workItem": [125], "group": [1],
        "address": "4 bytes past the end of `out` (512 bytes)",
        "message": 'work-item (125) of kernel "shift" writes out of bounds: '
                   "4 bytes past the end of `out` (512 bytes)"}


def test_a_race_has_both_accesses(daemon):
    with daemon.connect() as connection:
        program = jobs.load(connection, "bugs.cl", "dg2-26")
        (found,) = jobs.findings(connection, program, "missing_barrier")
    assert [(place["line"], place["workItem"]) for place in (found, found["other"])] == [
        (37, [1]), (36, [0])]


def test_a_buffers_end_is_exact_to_the_byte(client):
    assert addresses(client, "copy", buffers=[IN, {"name": "out", "size": 511}]) == [
        "1 byte past the end of `out` (511 bytes)"]


def test_a_view_ends_where_it_does_and_not_where_its_parent_does(client):
    buffers = [IN, {"name": "all", "size": 4096}]
    view = {"buffer": "all", "offset": 1024, "size": 512}
    for distance, expected in [(0, []), (1, ["4 bytes past the end of `out` (512 bytes)"]),
                               (-2, ["8 bytes before the start of `out` (512 bytes)"])]:
        assert addresses(client, "shift", "in", view, distance, buffers=buffers) == expected
    pointer = {"buffer": "all", "offset": 1024}
    assert addresses(client, "shift", "in", pointer, -2, buffers=buffers) == []


def test_an_index_that_runs_into_the_next_view_is_out_of_bounds(client):
    halves = [{"buffer": "all", "offset": offset, "size": 512} for offset in (512, 0)]
    found = findings(client, "shift", *halves, 1, buffers=[{"name": "all", "size": 1024}])
    assert "4 bytes past the end of `out` (512 bytes)" in [f["address"] for f in found]


def test_a_null_argument(client):
    assert addresses(client, "shift", "in", {"null": True}, 2) == ["offset 8 from a null pointer"]


def test_local_arguments_have_their_own_sizes(client):
    assert addresses(client, "mirror", "out", {"local": 256}, {"local": 256}) == []
    assert set(addresses(client, "mirror", "out", {"local": 256}, {"local": 254})) == {
        "2 bytes past the end of `second` (254 bytes)"}


def test_the_work_item_is_the_global_id_even_in_a_smaller_group(client):
    dispatch = calls.dispatch("by_id", "out", size=[7, 5, 3], local=[4, 2, 2], offset=[1, 2, 3])
    buffers = [{"name": "out", "size": 4 * ((5 * 100 + 6) * 100 + 7)}]
    (found,) = client.execute(dispatch, buffers=buffers, check=True)["findings"]
    assert (found["workItem"], found["group"], found["count"]) == ([7, 6, 5], [1, 2, 1], 1)


def test_images(client):
    shape = {"kind": "image2d", "order": "rgba", "channel": "unsigned_int8",
             "width": 8, "height": 4}
    job = {"buffers": [{"name": name, "image": shape} for name in "ab"], "size": [8, 4],
           "local": [8, 4]}

    def moved(*offsets):
        pairs = (wire.inline(struct.pack("<2i", *pair)) for pair in offsets)
        return addresses(client, "next_pixel", "a", "b", *pairs, **job)

    assert moved((0, 0), (0, 0)) == addresses(client, "sample_the_border", "a", "b", **job) == []
    assert moved((-1, 0), (0, 0)) == ["pixel (-1, 0), outside `from` (8 x 4)"]
    assert moved((0, 0), (0, 1)) == ["pixel (0, 4), outside `to` (8 x 4)"]


def test_a_barrier_that_the_compiler_has_dropped_still_orders(client):
    assert findings(client, "one_thread", "out", local=8) == []


def test_a_stored_pointer_may_lead_to_any_buffer_and_no_further(client):
    client.create("far", size=500, address=ADDRESS)
    buffers = [{"name": "pointers", "data": wire.inline(struct.pack("<Q", ADDRESS))}]
    assert findings(client, "follow", "pointers", buffers=buffers, size=64) == []
    (found,) = findings(client, "follow", "pointers", buffers=buffers)
    assert (found["kind"], found["workItem"]) == ("out-of-bounds", [125])


def test_a_line_in_a_function(client):
    (found,) = findings(client, "in_a_function", "out")
    assert (found["line"], found["workItem"]) == (jobs.line_of("out[index] = 1"), [127])


def test_an_unwritten_buffer_may_be_copied_and_not_used(client):
    for name in "ab":
        client.create(name, size=512, uninitialized=True)
    client.call("WriteBuffer", {"name": "a", "data": wire.inline(bytes(500))})
    assert findings(client, "copy", "a", "b") == []
    (found,) = findings(client, "shift", "b", "out", 0)
    assert (found["kind"], found["address"], found["count"]) == (
        "uninitialized", "byte 500 of `in` (512 bytes)", 3)
    assert findings(client, "copy", "in", "b") + findings(client, "shift", "b", "out", 0) == []


def test_a_kernel_may_write_the_value_that_marks_unwritten_memory(client):
    client.create("a", size=512, uninitialized=True)
    (poison,) = struct.unpack_from("<I", client.read("a"))
    buffers = [{"name": "in", "data": wire.inline(calls.words(poison - 1) * 128)}, OUT]
    assert findings(client, "shift", "in", "a", 0, buffers=buffers) == []
    assert findings(client, "shift", "a", "out", 0) == []


def test_a_replay_merges_its_repetitions(client):
    client.create("a", size=512)
    client.create("b", size=512)
    prepared = client.call("Prepare", client.job(calls.dispatch("shift", "a", "b", 1, size=128)))
    reply = client.call("Replay", {"prepared": prepared["prepared"], "repeat": 40, "check": True})
    assert [finding["count"] for finding in reply["findings"]] == [40]
    assert "findings" not in client.call("Replay", {"prepared": prepared["prepared"]})


def test_findings_are_bounded(connection):
    source = "".join(f"kernel void k{k}(global const int *in, volatile global int *out) {{\n" +
                     "".join(f"out[{200 + i}] = 1;\n" for i in range(70)) + "}\n" for k in range(2))
    result = connection.call("Run", {
        "zebin": wire.inline(kernels.compile_source(source, "bmg-26", "-g")), "check": True,
        "buffers": jobs.BUFFERS,
        "dispatches": [calls.dispatch(f"k{k}", "in", "out") for k in range(2)]})
    assert (len(result["findings"]), result["omittedFindings"]) == (100, 40)


def test_a_fault_has_the_same_terms_without_checking(daemon):
    with daemon.connect() as connection:
        program = jobs.load(connection, "kernels.cl", "bmg-26")
        fault = jobs.run(connection, program, "shift", "in", "out", -1)
    line = jobs.line_of("out[G + distance]")
    assert {key: fault[key] for key in ("kernel", "file", "line", "workItem", "address")} == {
        "kernel": "shift", "file": "k.cl", "line": line, "workItem": [0],
        "address": "4 bytes before the start of `out` (512 bytes)"}
    for part in f"k.cl:{line}", "work-item (0)", fault["address"], fault["instruction"]:
        assert part in fault["message"]
    assert "findings" not in fault


def test_a_timeout_says_where_the_kernel_was(client):
    client.create("flag", size=4)
    name, stop = calls.failure(client.execute, calls.dispatch("forever", "flag"), timeoutMs=200)
    assert (name, stop["kernel"], stop["workItem"]) == ("TimedOut", "forever", [0])
    assert stop["line"] == jobs.line_of("while (!*flag)") and stop["instruction"] in stop["message"]


def test_checking_is_charged_to_the_tenant_while_it_lasts():
    with service.started("defaults: {memory: 64MiB}") as limited:
        client = limited.connect()
        client.program = jobs.load(client, "kernels.cl", "tgllp-26")
        client.create("input", size=16 * calls.MIB)
        for name, mebibytes in ("fits", 4), ("too large", 6):
            client.create(name, size=mebibytes * calls.MIB)
        for _ in range(3):
            assert findings(client, "copy", "input", "fits") == []
        assert calls.exceeded_limit(findings, client, "copy", "input", "too large") == "memory"
        assert jobs.run(client, client.program, "copy", "input", "too large")["summary"]


def test_a_real_gpu_names_the_software_device_to_use():
    with daemons.started(env=render_node.environment("tgllp")) as card:
        with calls.Client(card.socket) as client:
            client.load()
            for method, job in [("Run", client.job(check=True)), ("Run", client.job(count=True)),
                                ("CreateQueue", {"check": True})]:
                name, refusal = calls.failure(client.call, method, job)
                assert name == "Unsupported" and "use soft-tgllp" in refusal["message"]


def test_unwritten_values_stay_so_in_spilled_registers(client):
    result = client.call("Run", client.job(calls.dispatch("spill", "in", "out", size=128),
                                           buffers=[UNWRITTEN_IN, OUT], check=True))
    (found,) = result["findings"]
    assert found["kind"] == "uninitialized"
    assert found["count"] + result["omittedFindings"] == 96 * 128


def test_a_matrix_product_spoils_only_the_row_that_was_unwritten(connection):
    source = """__attribute__((intel_reqd_sub_group_size(16)))
    kernel void product(global short *in, global int *out, int row)
    {
        int i = get_global_id(0);
        int2 sums = intel_sub_group_i8_i8_matrix_mad_k32((short2)(in[i], 1), (int8)i, (int2)0);
        out[i] = row ? sums.y : sums.x;
    }"""
    zebin = wire.inline(kernels.compile_source(source, "bmg-26"))
    program = connection.call("Load", {"zebin": zebin})["program"]
    for row, kinds in [(0, ["uninitialized"]), (1, [])]:
        found = jobs.findings(connection, program, "product", "in", "out", row,
                              buffers=[UNWRITTEN_IN, OUT])
        assert [finding["kind"] for finding in found] == kinds
