# SPDX-License-Identifier: MIT
"""What Xe3p adds: instructions, and sendg's ways of addressing, which are tried on SLM."""

import numpy as np
import pytest

from eu.test_matrices import pack
from support import eu
from support.eu import f16, f32, i32, u16, u32

LANES = np.arange(16, dtype="u4")
E2M1 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])

LOAD, STORE, BFLOAT_ADD, BFLOAT_MAX = 0, 4, 33, 36
DWORDS, WORDS_IN_DWORDS = 2 << 11, 5 << 11
VECTOR_OF_2 = 1 << 7
OFFSET_SHIFT, SCALE_SHIFT = 22, 44


def run(code, **registers):
    return eu.run(code, "cri", **registers)


def bfloats(values):
    return np.asarray(values, "f4").view("u4") >> 16


@pytest.mark.parametrize("kind, values", [("ud", u32(0xFFFFFFFF, 7)), ("d", i32(-2**31, -7))])
def test_mullh_puts_the_upper_halves_in_the_next_register(kind, values):
    factors = np.resize(values, 16)
    products = [int(factor) * 100_000 for factor in factors]
    r = run(f"mullh (16) r2.0<1>:{kind} r2.0<1;1,0>:{kind} r3.0<1;1,0>:{kind}", r2=factors,
            r3=u32(100_000))
    assert r(2, "u4", 16) == [product % 2**32 for product in products]
    assert r(3, values.dtype, 16) == [product >> 32 for product in products]


@pytest.mark.parametrize("function, reference", [
    ("tanh", np.tanh), ("sigm", lambda x: 1 / (1 + np.exp(-x)))])
def test_activation_functions(function, reference):
    values = f32(-np.inf, -30, -1.5, -1e-3, 0, 0.25, 9, np.inf)
    r = run(f"math.{function} (8) r3.0<1>:f r2.0<1;1,0>:f", r2=values)
    expected = reference(values.astype("f8")).astype("f4")
    np.testing.assert_array_max_ulp(r.array(3, "f4", 8), expected)


def test_shfl_looks_up_each_nibble_among_sixteen_lanes():
    """The table has each entry in both words."""
    table = (1000 + LANES) * 0x10001
    r = run("shfl.idx4 (16) r4.0<1>:ud r2.0<1;1,0>:ud r3.0<4;1,0>:ub", r2=table,
            r3=(15 - LANES) << 4 | LANES)
    assert r(4, "u2", 32) == [1000 + index for lane in range(16) for index in (lane, 15 - lane)]


def test_lfsr_with_a_primitive_polynomial_visits_every_state():
    r = run("""(W) mov (1) r5.0<1>:uw 0x0:uw
        AGAIN: lfsr.b8v4 (16) r2.0<1>:ud r2.0<1;1,0>:ud r3.0<1;1,0>:ud
               (W) add (1) r5.0<1>:uw r5.0<0;1,0>:uw 0x1:uw
               (W) cmp (1) (ne)f0.0 null<1>:ub r2.1<0;1,0>:ub 0x2:uw
               (W&f0.0) jmpi AGAIN""", r2=u32(0x04030201), r3=u32(0xB8B8B8B8))
    assert r(5, "u2", 1) == [255] and r(2, "u4", 16) == [0x04030201] * 16


@pytest.mark.parametrize("function, values, expected", [
    ("hftoe2m1.mode0", (0.25, 2.5, -1.3, 100), 0x007B_0040),
    ("hftoe2m1.mode1", (0.25, 2.5, -1.3, 100), 0x0074_00B0),
    ("hftoe2m1.mode2", (0.25, 2.5, -1.3, 100), 0x7B00_4000),
    ("hftoint4.mode0", (2.5, 3.5, -100, 100), 0x0078_0042),
])
def test_dnscl_rounds_to_even_and_clamps(function, values, expected):
    r = run(f"dnscl.{function}.rne (16) r4.0<1>:ud r2.0<1;0>:ud r3.0<1;0>:ud null<1>:ud",
            r2=np.tile(f16(*values[:2]), 16), r3=np.tile(f16(*values[2:]), 16))
    assert r(4, "u4", 16) == [expected] * 16


def test_bdpas_scales_each_run_of_32_elements():
    random = np.random.default_rng(5)
    a, b = random.integers(0, 16, (8, 64)), random.integers(0, 16, (64, 16))
    a_scales, b_scales = random.integers(125, 130, (2, 2, 32), "u1")
    r = run("bdpas.8x8 (16) r40:f null:f r20:e2m1 r30:e2m1 r10:ub r11:ub", r20=pack(b.T, 4).T,
            r30=pack(a, 4), r10=b_scales, r11=a_scales)
    scaled_a = E2M1[a] * 2.0**(a_scales[:, :8].T.repeat(32, 1) - 127.0)
    scaled_b = E2M1[b] * 2.0**(b_scales[:, :16].repeat(32, 0) - 127.0)
    assert r(40, "f4", 128) == (scaled_a @ scaled_b).ravel().tolist()


# SLM then has the numbers from 0 to 63, and s0 has a base of 8 at its byte 8.
FILL = "".join(
    f"sendg.slm (16) null r2:1 r{10 + i}:1 {STORE | DWORDS | 16 * i << OFFSET_SHIFT:#x}\n"
    for i in range(4))
COUNTING = {"r2": 4 * LANES, "r10": np.arange(64, dtype="u4")}
SET_UP = FILL + "(W) mov (1) s0.1<1>:uq 0x8:uq\n"


@pytest.mark.parametrize("base, descriptor, indices, expected", [
    ("", 0, 4 * LANES, LANES),
    ("", 5 << OFFSET_SHIFT, 4 * LANES, LANES + 5),
    ("", 2**22 - 1 << OFFSET_SHIFT, 4 * LANES + 4, LANES),
    ("", 1 << SCALE_SHIFT, LANES, LANES),
    ("", 2 << SCALE_SHIFT, LANES, 2 * LANES),
    ("", 1 << SCALE_SHIFT | VECTOR_OF_2, LANES, 2 * LANES),
    ("s0.8", 0, 4 * LANES, LANES + 2),
    ("s0.8", 1 << SCALE_SHIFT | 3 << OFFSET_SHIFT, LANES, LANES + 5),
])
def test_an_address_is_base_and_scaled_index_and_offset(base, descriptor, indices, expected):
    r = run(f"{SET_UP}sendg.slm (16) r20 r3:1 null:0 {base} {LOAD | DWORDS | descriptor:#x}",
            r3=indices, **COUNTING)
    assert r(20, "u4", 16) == expected.tolist()


def test_with_no_indices_every_lane_has_the_base():
    r = run(f"{SET_UP}sendg.slm (16) r20 null:0 null:0 s0.8 {LOAD | DWORDS:#x}", **COUNTING)
    assert r(20, "u4", 16) == [2] * 16


@pytest.mark.parametrize("operation, expected", [(BFLOAT_ADD, 260), (BFLOAT_MAX, 256)])
def test_bfloat_atomics(operation, expected):
    """256 + 3 is halfway between two bfloats."""
    r = run(f"""sendg.slm (16) null r2:1 r3:1 {STORE | WORDS_IN_DWORDS:#x}
                sendg.slm (16) r5 r2:1 r4:1 {operation | WORDS_IN_DWORDS:#x}
                sendg.slm (16) r6 r2:1 null:0 {LOAD | WORDS_IN_DWORDS:#x}""",
            r2=2 * LANES, r3=bfloats([256] * 16), r4=bfloats([3] * 16))
    assert r(5, "u4", 32) == bfloats([256] * 16 + [expected] * 16).tolist()


@pytest.mark.parametrize("code, reason", [
    (f"sendg.slm (16) r5 r2:1 null:0 {DWORDS | 1 << 20:#x}", "bit 20 of the descriptor"),
    (f"sendg.slm (32) r5 r2:1 null:0 {DWORDS:#x}", "too short|needs"),
    (f"sendg.ugm (16) r5 r2:1 null:0 {DWORDS | 3 << 14:#x}", "names no surface"),
    (f"sendgx.slm (16) r300 r2:1 null:0 {DWORDS:#x}", "r300"),
    ("dnscl.hftoe2m1.mode0.srnd (16) r4.0<1>:ud r2.0<1;0>:ud r3.0<1;0>:ud r5.0<1>:ud",
     "stochastic rounding is not implemented"),
])
def test_what_cannot_be_done_is_a_fault_that_names_it(code, reason):
    with pytest.raises(eu.Stopped, match=reason):
        run(code, r2=u16(0))
