"""Floating-point instructions, conversions and modes."""

from math import inf, nan

import numpy as np
import pytest

from support.eu import KEEP_DENORMALS, f16, f32, f64, i32, i64, run, u16, u32

ULP, TINY = 2**-23, 2**-140


def rounding(mode):
    return KEEP_DENORMALS + f"(W) or (1) cr0.0:ud cr0.0:ud {mode << 4}:uw\n"


def same(actual, expected):
    np.testing.assert_array_equal(actual, expected)
    numbers = ~np.isnan(expected)
    np.testing.assert_array_equal(np.signbit(actual)[numbers], np.signbit(expected)[numbers])


@pytest.mark.parametrize("instruction, a, b, expected", [
    ("add (4) r9:f r2:f -(abs)r3:f", f32(1, inf, 0, 2), f32(-3, 1, 0, 2), [-2, inf, 0, 0]),
    ("mul (4) (sat)r9:f r2:f r3:f", f32(0.5, 3, -1, nan), f32(0.5), [0.25, 1, 0, 0]),
    ("sel (4) (lt)f0.0 r9:f r2:f r3:f", f32(1, nan, 3, 5), f32(2, 2, nan, 4), [1, 2, 3, 4]),
    ("sel (4) (ge)f0.0 r9:f r2:f r3:f", f32(1, nan, 3, 5), f32(2, 2, nan, 4), [2, 2, 3, 5]),
    ("rnde (4) r9:f r2:f", f32(0.5, 1.5, -2.5, -0.25), f32(0), [0, 2, -2, -0.0]),
    ("rndd (4) r9:f r2:f", f32(0.5, -0.5, 2, inf), f32(0), [0, -1, 2, inf]),
    ("rndu (4) r9:f r2:f", f32(0.5, -0.5, 2, TINY), f32(0), [1, -0.0, 2, 1]),
    ("rndz (2) r9:f r2:f", f32(1.75, -1.75), f32(0), [1, -1]),
    ("frc (4) r9:f r2:f", f32(1.75, -1.75, 3, -2**-30), f32(0), [0.75, 0.25, 0, 1 - ULP / 2]),
    ("math.inv (4) r9:f r2:f", f32(4, 0, -inf, -0.0), f32(0), [0.25, inf, -0.0, -inf]),
    ("math.log (2) r9:f r2:f", f32(8, 0), f32(0), [3, -inf]),
    ("math.exp (2) r9:f r2:f", f32(-2, inf), f32(0), [0.25, inf]),
    ("math.sqt (2) r9:f r2:f", f32(9, -0.0), f32(0), [3, -0.0]),
    ("math.rsqt (2) r9:f r2:f", f32(16, 0), f32(0), [0.25, inf]),
    ("math.sin (1) r9:f r2:f", f32(np.pi / 2), f32(0), [1]),
    ("math.cos (1) r9:f r2:f", f32(np.pi), f32(0), [-1]),
    ("math.fdiv (2) r9:f r2:f r3:f", f32(3, 1), f32(4, -0.0), [0.75, -inf]),
    ("math.pow (2) r9:f r2:f r3:f", f32(3, 4), f32(2, -0.5), [9, 0.5]),
    ("mov (4) r9:f 0x7F80B030:vf", f32(0), f32(0), [1, -1, -0.0, 31]),
    ("lrp (4) r9:f r2:f r3:f r2:f", f32(0.25), f32(8), [2.1875] * 4),
    ("line (4) r9:f r2.0<0;1,0>:f r3:f", f32(2, 9, 9, 1), f32(0, 1, 2, 3), [1, 3, 5, 7]),
    ("pln (8) r9:f r2.0<0;1,0>:f r3:f", f32(2, 10, 9, 1), f32(*range(16)), range(81, 177, 12)),
    ("dp4 (4) r9:f r2:f r3:f", f32(1, 2, 3, 4), f32(1, 10, 100, 1000), [4321] * 4),
    ("dph (4) r9:f r2:f r3:f", f32(1, 2, 3, 4), f32(1, 10, 100, 1000), [1321] * 4),
])
def test_floats(instruction, a, b, expected):
    r = run(KEEP_DENORMALS + instruction, "skl", r2=a, r3=b)
    same(r(9, "f4", len(expected)), expected)


@pytest.mark.parametrize("kind, dtype, ulp", [
    ("hf", "f2", 2**-10), ("f", "f4", ULP), ("df", "f8", 2**-52)])
def test_mad_rounds_once(kind, dtype, ulp):
    r = run(KEEP_DENORMALS + f"mad (8) r8:{kind} r2:{kind} r4:{kind} r6:{kind}", "pvc",
            r2=np.full(8, -1, dtype), r4=np.full(8, 1 + ulp, dtype), r6=np.full(8, 1 - ulp, dtype))
    assert r(8, dtype) == [-ulp * ulp] * 8


def test_a_sum_of_halves_just_past_a_tie_rounds_away_from_it():
    r = run(KEEP_DENORMALS + "mad (1) r9:hf r2:hf r3:hf r4:hf",
            r2=f16(2**-24), r3=f16(683), r4=f16(3))
    assert r(9, "f2", 1) == [2050]


def test_mac_adds_the_accumulator():
    r = run("mul (8) acc0:f r2:f r2:f\n mac (8) r9:f r2:f r3:f", "icllp", r2=f32(3), r3=f32(5))
    assert r(9, "f4") == [24] * 8


@pytest.mark.parametrize("condition, bits", [
    ("eq", 0b00010), ("ne", 0b11101), ("lt", 0b00001), ("le", 0b00011), ("gt", 0b00100),
    ("ge", 0b00110), ("un", 0b11000)])
def test_only_ne_and_un_hold_for_nan(condition, bits):
    r = run(f"cmp (8) ({condition})f0.0 null:f r2:f r3:f\n (W) mov (1) r9:uw f0.0:uw", "skl",
            lanes=0x1F, r2=f32(1, -0.0, 3, nan, 1), r3=f32(2, 0, 2, 1, nan))
    assert r(9, "u2", 1) == [bits]


@pytest.mark.parametrize("mode, up, down", [(0, 0, 0), (1, 1, 0), (2, 0, 1), (3, 0, 0)])
def test_rounding_modes(mode, up, down):
    r = run(rounding(mode) + """add (2) r9:f r2:f r3:f
                                mov (2) r10:f r4:d
                                mov (2) r11.0<2>:hf r5:f
                                mov (2) r12.0<2>:f r6:df
                                mov (2) r13.0<2>:f r7:q""", "skl",
            r2=f32(1, -1), r3=f32(2**-30, -2**-30), r4=i32(2**24 + 1, -2**24 - 1),
            r5=f32(1 + ULP, -1 - ULP), r6=f64(1 + 2**-50, -1 - 2**-50),
            r7=i64(2**62 + 1, -2**62 - 1))
    ones = [1 + up * ULP, -1 - down * ULP]
    assert r(9, "f4", 2) == r(12, "f4", 3)[::2] == ones
    assert r(10, "f4", 2) == [one * 2**24 for one in ones]
    assert r(11, "f2", 3)[::2] == [1 + up * 2**-10, -1 - down * 2**-10]
    assert r(13, "f4", 3)[::2] == [one * 2**62 for one in ones]


@pytest.mark.parametrize("mode, expected", [
    (0, [inf, -inf]), (1, [inf, -65504]), (2, [65504, -inf]), (3, [65504, -65504])])
def test_overflow_follows_the_rounding_mode(mode, expected):
    r = run(rounding(mode) + "mov (2) r9.0<2>:hf r2:f", r2=f32(1e6, -1e6))
    assert r(9, "f2", 3)[::2] == expected


@pytest.mark.parametrize("prefix, kept", [(KEEP_DENORMALS, 1), ("", 0)])
def test_denormal_modes(prefix, kept):
    r = run(prefix + """mul (2) r9:f r2:f r3:f
                        mov (1) r10:f r2:f
                        add (1) r11:hf r4:hf r4:hf
                        add (1) r12:df r5:df r5:df""", "skl",
            r2=f32(TINY, -2**-100), r3=f32(2**100, 2**-40), r4=f16(2**-24), r5=f64(2**-1070))
    same(r(9, "f4", 2), [kept * 2**-40, kept * -TINY])
    assert r(10, "f4", 1) == [TINY]
    assert r(11, "f2", 1) + r(12, "f8", 1) == [kept * 2**-23, kept * 2**-1069]


@pytest.mark.parametrize("kind, dtype", [("d", "i4"), ("ud", "u4"), ("w", "i2"), ("ub", "u1")])
def test_floats_truncate_and_clamp_to_integers(kind, dtype):
    stride, limits = 4 // np.dtype(dtype).itemsize, np.iinfo(dtype)
    r = run(f"mov (8) r9.0<{stride}>:{kind} r2:f",
            r2=f32(2.75, -2.75, nan, inf, -inf, 3e9, 1e20, 0))
    expected = np.clip([2, -2, 0, inf, -inf, 3e9, 1e20, 0], limits.min, limits.max).tolist()
    assert r(9, dtype, 8 * stride)[::stride] == expected


def test_halves_convert_to_float_and_back():
    halves = np.random.default_rng(2).integers(0, 0x7C01, 16, "u2") | u16(*[0, 0x8000] * 8)
    halves[:2] = 1, 0x83FF
    r = run(KEEP_DENORMALS + "mov (16) r8:f r2:hf\n mov (16) r10.0<2>:hf r8:f", r2=halves)
    same(r(8, "f4", 16), halves.view("f2").astype("f4"))
    assert r(10, "u2", 32)[::2] == halves.tolist()


def test_bfloat16_rounds_to_even():
    r = run("mov (4) r9.0<2>:bf r2:f\n mov (4) r10:f r9.0<2;1,0>:bf", "dg2",
            r2=u32(0x3F808000, 0x3F818000, 0x3F808001, 0xFF7FFFFF))
    assert r(10, "u4", 4) == [0x3F800000, 0x3F820000, 0x3F810000, 0xFF800000]


def test_bfloat8_is_the_top_byte_of_a_half():
    r = run(KEEP_DENORMALS + "(W) mov (4) r9.0<2>:bf8 r2:hf\n (W) mov (4) r10:hf r9.0<2;1,0>:bf8",
            "pvc", r2=f16(1.125, 1.375, -65504, 2**-16))
    assert r(10, "f2", 4) == [1, 1.5, -inf, 2**-16]


def test_math_keeps_denormal_halves_in_any_mode():
    assert run("math.sqt (8) r9:hf r2:hf", r2=f16(2**-20))(9, "f2") == [2**-10] * 8


def test_stochastic_rounding_adds_the_random_bits():
    r = run("(W) srnd (2) r9.0<2>:hf r2:f r3:f", "pvc", r2=f32(1 + 2**-11), r3=u32(0xFFF, 0x1000))
    assert r(9, "f2", 3)[::2] == [1, 1 + 2**-10]


DIVIDE = KEEP_DENORMALS + """
    math.invm (8) (eo)f0.0 r10.mme0:df r2.nomme:df r3.nomme:df
    (~f0.0) if (8) DONE DONE
    madm (8) r11.mme1:df r4.nomme:df r2.nomme:df r10.mme0:df
    madm (8) r12.mme2:df r5.nomme:df -r3.nomme:df r10.mme0:df
    madm (8) r13.mme3:df r10.mme0:df r12.mme2:df r10.mme0:df
    madm (8) r14.mme4:df r2.nomme:df -r3.nomme:df r11.mme1:df
    madm (8) r10.nomme:df r11.mme1:df r14.mme4:df r13.mme3:df
    DONE:
    endif (8) END
    END:"""


@pytest.mark.parametrize("a, b", [
    # In the first, reciprocals and remainders lie outside the range of a double.
    (f64(3e-320, 1e308, 1e-307, 5e-324, 1, 7e-310, 1.7e308, 10),
     f64(7e-321, 1.7e308, 3e-5, 1.5e-323, 3, 3e-300, 1.3e308, 7)),
    (f64(0, 1, inf, 1, 1e308, 1e-300, 3, -0.0), f64(1, 0, 2, inf, 1e-10, 3e10, 1.7e308, 5)),
])
def test_the_division_macro_is_correctly_rounded(a, b):
    with np.errstate(all="ignore"):
        same(run(DIVIDE, "pvc", r2=a, r3=b, r5=f64(1)[:8])(10, "f8"), a / b)


def test_rsqtm_finishes_early_only_for_special_values():
    r = run(KEEP_DENORMALS + """math.rsqtm (4) (eo)f0.0 r9.mme0:f r2.nomme:f
                                (W) mov (1) r10:uw f0.0:uw""", "pvc", r2=f32(16, -0.0, inf, TINY))
    same(r(9, "f4", 4), [0.25, -0.0, inf, 2.0**70])
    assert r(10, "u2", 1) == [0b0110]
