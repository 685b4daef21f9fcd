"""The long instruction sequences that compilers emit, on random bits, against NumPy."""

import re

import numpy as np
import pytest

from support import kernels, wire

COUNT = 2048


def compute(connection, zebin, inputs, like, global_size=COUNT, local_size=32):
    """Run kernel k on the inputs and then a buffer like `like`, which is returned."""
    arrays = [*inputs, np.zeros_like(like)]
    names = [f"b{index}" for index in range(len(arrays))]
    result = connection.run({
        "zebin": wire.inline(zebin),
        "buffers": [{"name": n, "data": wire.inline(a.tobytes())} for n, a in zip(names, arrays)],
        "dispatches": [{"kernel": "k", "global": [global_size], "local": [local_size],
                        "args": [{"buffer": name} for name in names]}],
        "read": names[-1:]})
    return np.frombuffer(result["buffers"][names[-1]], like.dtype).reshape(like.shape)


def random_floats(dtype, seed):
    """Any bits, denormals, and ordinary numbers, in runs that fill whole threads."""
    random = np.random.default_rng(seed)
    values = np.frombuffer(random.bytes(COUNT * np.dtype(dtype).itemsize), dtype).copy()
    values[:256] = random.uniform(-100, 100, 256)
    tiny = random.choice(np.arange(256, COUNT), 256)
    values[tiny] = random.uniform(-1, 1, 256) * np.finfo(dtype).tiny
    values[random.choice(np.arange(256, COUNT), 6)] = 0, -0.0, np.inf, -np.inf, np.nan, 1
    return values


@pytest.mark.parametrize("build", ["skl-22", "pvc-22", "bmg-26"])
@pytest.mark.parametrize("name, dtype", [("float", "f4"), ("double", "f8")])
def test_division_and_square_root_are_correctly_rounded(connection, build, name, dtype):
    zebin = kernels.compile_source(f"""
        kernel void k(global {name} *a, global {name} *b, global {name} *out) {{
            size_t i = get_global_id(0);
            out[i] = a[i] / b[i];
            out[{COUNT} + i] = sqrt(a[i]);
        }}""", build, "-cl-fp32-correctly-rounded-divide-sqrt")
    a, b = random_floats(dtype, 1), random_floats(dtype, 2)
    with np.errstate(all="ignore"):
        expected = np.stack([a / b, np.sqrt(a)])
    np.testing.assert_array_equal(compute(connection, zebin, [a, b], expected), expected)


@pytest.mark.parametrize("build", ["skl-22", "dg2-22", "pvc-22"])
@pytest.mark.parametrize("name, dtype", [("uint", "u4"), ("ulong", "u8")])
def test_integer_division(connection, build, name, dtype):
    """From dg2 on it is done in floats that round towards zero."""
    zebin = kernels.compile_source(f"""
        kernel void k(global {name} *a, global {name} *b, global {name} *out) {{
            size_t i = get_global_id(0);
            out[i] = a[i] / b[i];
            out[{COUNT} + i] = a[i] % b[i];
        }}""", build)
    random, limits = np.random.default_rng(3), np.iinfo(dtype)
    a, b = random.integers(0, limits.max, (2, COUNT), dtype, endpoint=True)
    b = np.maximum(b >> random.integers(0, limits.bits, COUNT, dtype), np.ones(1, dtype))
    expected = np.stack([a // b, a % b])
    np.testing.assert_array_equal(compute(connection, zebin, [a, b], expected), expected)


SPLIT_PRODUCT = """
    __attribute__((overloadable))
    int8 intel_sub_group_i8_i8_split_matrix_mad_k32(int4, int8, int8);

    __attribute__((intel_reqd_sub_group_size(8)))
    kernel void k(global int *a, global int *b, global int *out) {
        uint lane = get_sub_group_local_id(), thread = get_global_id(0) / 8;
        int4 rows;
        int8 columns, sums = 0;
        for (int i = 0; i < 4; i++)
            rows[i] = a[(thread * 4 + i) * 8 + lane];
        for (int i = 0; i < 8; i++)
            columns[i] = b[(thread * 8 + lane) * 8 + i];
        for (int i = 0; i < 3; i++)
            sums = intel_sub_group_i8_i8_split_matrix_mad_k32(rows ^ i, columns, sums);
        for (int i = 0; i < 8; i++)
            out[(thread * 8 + i) * 8 + lane] = sums[i];
    }"""


def test_dpasw_shares_rows_between_two_threads(connection):
    random = np.random.default_rng(4)
    a = random.integers(-128, 128, (4, 8, 32), "i1")
    b = random.integers(-128, 128, (8, 8, 32), "i1")
    rows = sum((a.view("i4") ^ i).view("i1").astype("i4") for i in range(3))
    expected = np.stack([rows[thread // 2] @ b[thread].T for thread in range(8)])
    zebin = kernels.compile_source(SPLIT_PRODUCT, "dg2-22")
    np.testing.assert_array_equal(compute(connection, zebin, [a, b], expected, 64), expected)

    with pytest.raises(wire.CallError, match="dpasw runs in a thread that has no partner"):
        compute(connection, zebin, [a, b], expected, 8, 8)


ACCUMULATION = """
    __attribute__((intel_reqd_sub_group_size(WIDTH)))
    kernel void k(global ROWS *a, global int8 *b, global int8 *out) {
        uint lane = get_sub_group_local_id();
        int8 sums[2] = {100, 200};
        for (int step = 0; step < get_global_size(0) / WIDTH + 2; step++) {
            for (int i = 0; i < 2; i++)
                sums[i] = intel_sub_group_i8_i8_matrix_mad_k32(a[(step * 2 + i) * WIDTH + lane],
                                                               b[step * WIDTH + lane], sums[i]);
        }
        out[lane] = sums[0];
        out[WIDTH + lane] = sums[1];
    }"""


@pytest.mark.parametrize("build, width, rows", [("dg2-26", 8, "int8"), ("bmg-26", 16, "short8"),
                                                ("cri-26", 16, "short8")])
def test_dpas_accumulates_in_place(connection, build, width, rows):
    """For dg2, the compiler heads the chain with a dummy dpas that writes the first sum."""
    random = np.random.default_rng(5)
    a = random.integers(-128, 128, (3, 2, width, 8, 32 // width), "i1")
    b = random.integers(-128, 128, (3, width, 32), "i1")
    matrices = a.transpose(0, 1, 3, 2, 4).reshape(3, 2, 8, 32).astype("i4")
    expected = np.einsum("sirk,slk->ilr", matrices, b) + np.array([100, 200], "i4")[:, None, None]
    zebin = kernels.compile_source(
        ACCUMULATION, build,
        f"-DWIDTH={width} -DROWS={rows} -Dcl_intel_subgroup_matrix_multiply_accumulate")
    np.testing.assert_array_equal(compute(connection, zebin, [a, b], expected, width, width),
                                  expected)


@pytest.mark.parametrize("build", ["nvl-p-26", "cri-26"])
def test_a_thread_has_512_registers(connection, build):
    """Volatile accesses keep their order, so all 200 values of each lane are held at once."""
    loads = "".join(f"int v{i} = in[{i} * 64 + id];" for i in range(200))
    stores = "".join(f"out[{i} * 64 + id] = v{199 - i} + {i};" for i in range(200))
    zebin = kernels.compile_source(f"""
        __attribute__((intel_reqd_sub_group_size(32)))
        kernel void k(volatile global int *in, volatile global int *out)
        {{ int id = get_global_id(0); {loads} {stores} }}""", build, "-cl-intel-512-GRF-per-thread")
    assert re.search(rb"grf_count: +512", zebin) and b"spill_size" not in zebin
    values = np.random.default_rng(6).integers(0, 1 << 30, (200, 64), "i4")
    expected = values[::-1] + np.arange(200, dtype="i4")[:, None]
    np.testing.assert_array_equal(compute(connection, zebin, [values], expected, 64), expected)
