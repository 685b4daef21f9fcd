"""Compiled kernels through the daemon, with the options that change how they are launched."""

import struct

import pytest

from support import calls, kernels, paths, wire, zebin_file
from support.calls import dispatch

SOURCE = (paths.ROOT / "tests/launch/kernels.cl").read_text()
BINDLESS = "-cl-intel-use-bindless-mode -cl-intel-use-bindless-advanced-mode"
PLAIN = ("tgllp-22", "-w -cl-std=CL3.0")
VARIANTS = [
    PLAIN,
    ("skl-22", "-w -cl-std=CL2.0 -g -cl-opt-disable"),
    ("dg2-22", "-w -cl-std=CL3.0 -cl-intel-greater-than-4GB-buffer-required"),
    ("tgllp-26", "-w -cl-std=CL3.0", BINDLESS),
    ("bmg-26", "-w -cl-std=CL3.0 -g -cl-opt-disable"),
]
MIXED = struct.pack("<b7xq3h2x", -3, 1 << 40, 1, 2, -9)


def run(connection, zebin, *dispatches, out=4, buffers=()):
    job = {"zebin": wire.inline(zebin), "dispatches": dispatches, "read": ["out"],
           "buffers": [{"name": "out", "size": out}, *buffers]}
    result = connection.run(job)
    return bytes(result["buffers"]["out"]), result["printf"]


@pytest.fixture(params=VARIANTS, ids=lambda variant: " ".join(variant))
def zebin(request):
    return kernels.compile_source(SOURCE, *request.param)


def test_arguments_may_be_absent_or_unused(connection, zebin):
    unused = dispatch("unused", 1, {"null": True}, {"local": 4}, wire.inline(MIXED), 2.0, "out")
    assert run(connection, zebin, dispatch("nothing", size=100), unused)[0] == calls.words(7)


def test_values(connection, zebin):
    values = [-128, -1, -1 << 63, 16777217.0, wire.inline(calls.words(1, 2, 3, 0))]
    out, _ = run(connection, zebin, dispatch("values", *values, wire.inline(MIXED), 6.0, "out"),
                 out=72)
    assert struct.unpack("<9q", out) == (-128, 65535, -1 << 63, 16777216, 3, -3, 1 << 40, -9, 6)


def test_a_pointer_at_an_odd_offset_reaches_what_lies_before_it(connection, zebin):
    data = {"name": "in", "data": wire.inline(bytes(range(64)))}
    job = dispatch("neighbours", {"buffer": "in", "offset": 33}, {"buffer": "out", "offset": 1},
                   -30, size=6)
    assert run(connection, zebin, job, out=7, buffers=[data])[0] == bytes([0, 3, 4, 5, 6, 7, 8])


def test_local_arguments_and_the_kernels_own_stay_apart(connection, zebin):
    job = dispatch("locals", {"local": 7}, {"local": 7 * 32}, "out", size=7, local=[7])
    expected = [1 + i + (10 + i) * 1000 + (100 + i) * 2000000 for i in reversed(range(7))]
    assert list(struct.unpack("<7q", run(connection, zebin, job, out=56)[0])) == expected


def test_non_uniform_groups(connection, zebin):
    out, _ = run(connection, zebin, dispatch("places", "out", size=[37, 5], local=[16, 3]), out=740)
    assert out == calls.words(*(x % 16 | y % 3 << 8 | (16 if x < 32 else 5) << 16 | x // 16 << 24
                                for y in range(5) for x in range(37)))


def test_printf(connection, zebin):
    assert run(connection, zebin, dispatch("prints", 0))[1].splitlines() == [
        " 99.4%|ok |0x1,0xff|-1,+0,+1|z", "surplus 1", "\ufffd(bad string)|" + "5".rjust(1024)]


def test_a_full_printf_buffer_keeps_whole_lines_and_says_so(connection):
    zebin = kernels.compile_source(SOURCE, *PLAIN)
    *lines, notice = run(connection, zebin, dispatch("floods", size=1024))[1].splitlines()
    assert len(lines) == (4 * calls.MIB - 4) // 80 and "output was lost" in notice
    assert all(len(set(line.split(","))) == 1 for line in lines)
    assert run(connection, zebin, dispatch("floods"))[1].count("\n") == 60


def test_printf_output_survives_a_fault(connection):
    zebin = kernels.compile_source(SOURCE, *PLAIN)
    job = dispatch("prints_then_faults", calls.UNMAPPED)
    name, fault = calls.failure(run, connection, zebin, job)
    assert (name, fault["printf"]) == ("Fault", "last words\n")


def square_past_4_gib(connection, build):
    """Squares the float at 4 GiB. The buffer's pages are never touched, so it costs nothing."""
    loaded = connection.call("Load", {"zebin": wire.inline(kernels.zebin("square", build))})
    place = {"name": "large", "offset": 4 << 30}
    connection.call("CreateBuffer", {"buffer": {"name": "large", "size": (4 << 30) + 4}})
    connection.call("WriteBuffer", {**place, "data": wire.inline(struct.pack("<f", 3))})
    job = dispatch("square", "large", "large", 1 << 31, offset=[1 << 30])
    connection.run({"program": loaded["program"], "dispatches": [job]})
    return connection.call("ReadBuffer", place)["chunks"][0]["base64"]


def test_a_kernel_built_for_large_buffers_reaches_past_4_gib(connection):
    assert square_past_4_gib(connection, "bmg-26") == wire.inline(struct.pack("<f", 9))["base64"]


def test_any_other_is_refused_such_a_buffer(connection):
    field = calls.invalid_field(square_past_4_gib, connection, "tgllp-26")
    assert field == "dispatches[0].args[0]"


RUNTIME = """
void __devicelib_assert_fail(char *, char *, int, char *, long, long, long, long, long, long);
void global_barrier(void);
#define TEXT(text) (char *)(ulong)(constant char *)text

kernel void asserts(int x, global int *out)
{
    if (x)
        __devicelib_assert_fail(TEXT("x == 0"), TEXT("k.cl"), 7, TEXT("asserts"), 1, 0, 0, 1, 0, 0);
    out[get_global_id(0)] = 1;
}

kernel void waits(global int *out)
{
    int groups = get_num_groups(0), mine = get_group_id(0);

    if (get_local_id(0) == 0)
        out[mine] = mine + 1;
    global_barrier();
    if (get_local_id(0) == 0)
        out[groups + mine] = out[groups - 1 - mine];
}
"""


@pytest.mark.parametrize("build", ["tgllp-26", "bmg-26"])
def test_a_failed_assertion_is_a_fault_with_its_message(connection, build):
    zebin = kernels.compile_source(RUNTIME, build, "-cl-std=CL2.0")
    name, fault = calls.failure(run, connection, zebin, dispatch("asserts", 1, "out"))
    assert name == "Fault" and "k.cl:7: asserts" in fault["message"]
    assert "`x == 0` failed" in fault["message"]
    assert run(connection, zebin, dispatch("asserts", 0, "out"))[0] == calls.words(1)


@pytest.mark.parametrize("build", ["tgllp-26", "bmg-26"])
def test_groups_wait_for_each_other_if_all_are_resident(connection, build):
    zebin = kernels.compile_source(RUNTIME, build, "-cl-std=CL2.0")
    job = dispatch("waits", "out", size=40 * 32, local=[32])
    out, _ = run(connection, zebin, job, job, out=320)
    assert out == calls.words(*range(1, 41), *range(40, 0, -1))
    too_many = dispatch("waits", "out", size=1 << 20, local=[32])
    assert calls.invalid_field(run, connection, zebin, too_many) == "dispatches[0].global"


REFUSED = RUNTIME + """
#pragma OPENCL EXTENSION cl_intel_device_side_avc_motion_estimation : enable
#pragma OPENCL EXTENSION cl_khr_mipmap_image : enable

kernel void estimates(global uint *out)
{
    *out = intel_sub_group_avc_mce_get_default_inter_direction_penalty(0, 10);
}

kernel void enqueues(global int *out) { *out = is_valid_event(create_user_event()); }
kernel void reads_pipe(pipe int in, global int *out) { read_pipe(in, out); }
kernel void plain(global int *out) { *out = 1; }
"""


def test_refused_kernels_are_named_and_the_others_run(connection):
    zebin = kernels.compile_source(REFUSED, "skl-22", "-cl-std=CL2.0")
    features = {"asserts": "undefined-symbol", "waits": "sync-buffer", "estimates": "vme",
                "enqueues": "device-enqueue", "reads_pipe": "pipes"}
    for kernel, feature in features.items():
        name, refusal = calls.failure(run, connection, zebin, dispatch(kernel))
        assert (name, refusal["feature"]) == ("Unsupported", feature)
    assert run(connection, zebin, dispatch("plain", "out"))[0] == calls.words(1)


def test_metadata_as_ngen_writes_it(connection):
    zebin = kernels.compile_source(SOURCE, "dg2-22", PLAIN[1])
    text = zebin_file.metadata(zebin).replace("'1.20'", "1.8")
    text = text.replace("per_thread_data_load: 192", "per_thread_data_load: 208")
    assert "1.8" in text and "208" in text
    job = dispatch("places", "out", size=32, local=[16])
    out, _ = run(connection, zebin_file.with_metadata(zebin, text), job, out=128)
    assert out == calls.words(*(x % 16 | 16 << 16 | x // 16 << 24 for x in range(32)))


def test_a_kernel_reads_image_fields_that_no_compiler_here_emits(connection):
    zebin = kernels.compile_source("""kernel void k(image2d_t image, global int4 *out) {
        *out = (int4)(get_image_dim(image), get_image_channel_order(image),
                      get_image_channel_data_type(image)); }""")
    text = zebin_file.metadata(zebin).replace("image_2d\n", "image_2d_media\n")
    text = text.replace("image_width", "flat_image_width")
    text = text.replace("image_height", "flat_image_height")
    text = text.replace("image_channel_order", "image_srgb_channel_order")
    shape = {"kind": "image2d", "order": "srgba", "channel": "unorm_int8", "width": 9, "height": 3}
    out, _ = run(connection, zebin_file.with_metadata(zebin, text), dispatch("k", "image", "out"),
                 out=16, buffers=[{"name": "image", "image": shape}])
    assert out == calls.words(35, 2, 1, 0x10d2)
