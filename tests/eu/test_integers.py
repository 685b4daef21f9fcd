"""Integer instructions, regions, flags and accumulators."""

import numpy as np
import pytest

from support.eu import i16, i32, i64, i8, run, u16, u32, u64, u8

MIN, MAX = -2**31, 2**31 - 1


@pytest.mark.parametrize("instruction, a, b, expected", [
    ("add (4) r9:d r2:d r3:d", i32(1, MAX, -5, 0), i32(2, 1, 3, 0), [3, MIN, -2, 0]),
    ("add (4) (sat)r9:d r2:d -r3:d", i32(MAX, MIN, 0, 5), i32(-1, 1, MIN, 2), [MAX, MIN, MAX, 3]),
    ("avg (4) r9:d r2:d r3:d", i32(MAX, -1, 1, -4), i32(MAX, -2, 2, 1), [MAX, -1, 2, -1]),
    ("mul (4) r9:d r2:d r3:w", i32(3, -3, 2**16, 7), i16(5, 5, -2**15, 0), [15, -15, MIN, 0]),
    ("mov (4) r9:d -(abs)r2:d", i32(3, -3, MIN, 0), i32(0), [-3, -3, MIN, 0]),
    ("and (4) r9:d r2:d ~r3:d", i32(15), i32(1, 2, -1, 0), [14, 13, 0, 15]),
    ("shl (4) r9:d r2:d r3:d", i32(1), i32(0, 31, 32, 33), [1, MIN, 1, 2]),
    ("shr (4) r9:d r2:ud r3:d", i32(MIN), i32(0, 31, 32, 1), [MIN, 1, MIN, 2**30]),
    ("asr (4) r9:d r2:w r3:d", i16(-8, 8, -1, -2**15), i32(1, 1, 31, 15), [-4, 4, -1, -1]),
    ("rol (4) r9:ud r2:ud r3:ud", u32(2**31 + 1), u32(0, 1, 32, 31), [MIN + 1, 3, MIN + 1, -2**30]),
    ("ror (2) r9:ud r2:uw r3:uw", u16(1), u16(1, 17), [2**15, 2**15]),
    ("sel (4) (lt)f0.0 r9:d r2:d r3:ud", i32(-1, 5, 7, 0), u32(1, 2**31, 3, 0), [-1, 5, 3, 0]),
    ("lzd (4) r9:ud r2:ud", u32(0, 1, 2**31, 256), u32(0), [32, 31, 0, 23]),
    ("fbh (4) r9:ud r2:d", i32(0, -1, 1, -2), u32(0), [-1, -1, 31, 31]),
    ("fbl (4) r9:ud r2:ud", u32(0, 1, 2**31, 12), u32(0), [-1, 0, 31, 2]),
    ("cbit (4) r9:ud r2:ud", u32(0, 7, 2**32 - 1, 2**31), u32(0), [0, 3, 32, 1]),
    ("bfrev (2) r9:ud r2:ud", u32(1, 6), u32(0), [MIN, 3 << 29]),
    ("bfi1 (2) r9:ud r2:ud r3:ud", u32(4, 0), u32(8, 3), [0xF00, 0]),
    ("math.iqot (4) r9:d r2:d r3:d", i32(7, -7, MIN, 1), i32(2, 2, -1, 0), [3, -3, MIN, MAX]),
    ("math.irem (4) r9:d r2:d r3:d", i32(7, -7, 7, MIN), i32(2, 2, -2, -1), [1, -1, 1, 0]),
])
def test_two_sources(instruction, a, b, expected):
    assert run(instruction, r2=a, r3=b)(9, "i4", len(expected)) == expected


@pytest.mark.parametrize("instruction, a, b, c, expected", [
    ("mad (2) r9:d r2:d r3:d r4:w", i32(1, 2), i32(3, -4), i16(5, 6), [16, -22]),
    ("add3 (2) r9:d r2:d -r3:d r4:d", i32(1, MAX), i32(3, -1), i32(5, 0), [3, MIN]),
    ("bfe (2) r9:d r2:d r3:d r4:d", i32(4, 0), i32(4, 4), i32(0xE0, -1), [-2, 0]),
    ("bfe (2) r9:ud r2:ud r3:ud r4:ud", u32(4, 8), u32(4, 28), i32(0xE0, -1), [14, 15]),
    ("bfi2 (1) r9:ud r2:ud r3:ud r4:ud", u32(0xFF0), u32(0x1AB), u32(0x5555), [0x5AB5]),
    ("bfn.(s0&~s1|s2) (1) r9:ud r2:ud r3:ud r4:ud", u32(0xAA), u32(0xCC), u32(0xF0), [0xF2]),
    ("bfn.(s0&s1|~s0&s2) (1) r9:ud r2:ud r3:ud r4:ud", u32(0xAA), u32(0xCC), u32(0xF0), [0xD8]),
    ("dp4a (1) r9:d r2:d r3:d r4:ud", i32(10), i8(1, -2, 3, -4), u8(200, 100, 1, 2), [5]),
    ("csel (2) (lt)f0.0 r9:d r2:d r3:d r4:d", i32(1), i32(2), i32(-1, 0), [1, 2]),
])
def test_three_sources(instruction, a, b, c, expected):
    assert run(instruction, "dg2", r2=a, r3=b, r4=c)(9, "i4", len(expected)) == expected


def test_quadwords():
    r = run("""add (2) r9:q r2:q r3.0<2;1,0>:d
               shl (2) r10:q r3.0<2;1,0>:d 33:w
               asr (2) r11:q r2:q 62:w
               mul (2) r12:uq r3.0<2;1,0>:ud r3.0<2;1,0>:ud""",
            "skl", r2=i64(2**32 - 1, -2**63), r3=i32(1, 0, -1, 0))
    assert r(9, "i8", 2) == [2**32, 2**63 - 1]
    assert r(10, "i8", 2) == [2**33, -2**33]
    assert r(11, "i8", 2) == [0, -2]
    assert r(12, "u8", 2) == [1, (2**32 - 1)**2]


def test_narrowing_wraps_or_saturates_and_keeps_the_bytes_between():
    r = run("""mov (4) r9.1<4>:ub r2:d
               mov (4) (sat)r10.0<4>:ub r2:d
               mov (4) (sat)r11.1<2>:w r2:d""",
            r2=i32(-1, 256, 70000, 5), r9=u32(0x77777777)[:8])
    assert r(9, "u4", 5) == [0x7777FF77, 0x77770077, 0x77777077, 0x77770577, 0x77777777]
    assert r(10, "u4", 4) == [0, 255, 255, 5]
    assert r(11, "i2") == [0, -1, 0, 256, 0, 32767, 0, 5]


@pytest.mark.parametrize("source, expected", [
    ("r2.3<0;1,0>:uw", [3] * 8),
    ("r2.1<2;1,0>:uw", [1, 3, 5, 7, 9, 11, 13, 15]),
    ("r2.0<0;4,1>:uw", [0, 1, 2, 3] * 2),
    ("r2.0<1;2,0>:uw", [0, 0, 1, 1, 2, 2, 3, 3]),
    ("r2.1<16;4,2>:uw", [1, 3, 5, 7, 17, 19, 21, 23]),
    ("0xFEDC3210:v", [0, 1, 2, 3, -4, -3, -2, -1]),
    ("0xFEDC3210:uv", [0, 1, 2, 3, 12, 13, 14, 15]),
])
def test_regions(source, expected):
    assert run(f"mov (8) r9:w {source}", r2=u16(*range(32)))(9, "i2") == expected


def test_packed_integers_line_up_with_the_words_of_a_wider_destination():
    assert run("add (4) r9:d r2:d 0x7C685430:uv", r2=i32(100))(9, "i4", 4) == [100, 104, 108, 112]


def test_all_sources_are_read_before_the_destination_is_written():
    r = run("add (16) r3:d r2:d 100:w", r2=i32(*range(16)))
    assert r(3, "i4", 16) == list(range(100, 116))


def test_indirect_addressing():
    r = run("""(W) mov (8) a0.0:uw r4:uw
               mov (8) r9:d r[a0.0,4]<1,0>:d
               mov (4) r10:d r[a0.1,-4]<2;1,0>:d
               mov (2) r[a0.7,256]<2>:d r2:d""",
            r2=i32(*range(10, 26)), r4=u16(64, 72, 80, 64, 100, 120, 68, 96))
    assert r(9, "i4") == [11, 13, 15, 11, 20, 25, 12, 19]
    assert r(10, "i4", 4) == [11, 13, 15, 17]
    assert r(11, "i4", 4) == [10, 0, 11, 0]


def test_movi_takes_an_address_for_each_lane():
    r = run("(W) mov (8) a0.0:uw r4:uw\n movi (8) r9:d r[a0.0]<1;1,0>:d", "skl",
            r2=i32(*range(10, 18)), r4=u16(92, 64, 64, 68, 80, 76, 72, 88))
    assert r(9, "i4") == [17, 10, 10, 11, 14, 13, 12, 16]


def test_integer_division_can_give_both_results():
    r = run("math.idiv (8) r9:d r2:d r3:d", "skl", r2=i32(-23), r3=i32(5))
    assert r(9, "i4", 16) == [-4] * 8 + [-3] * 8


def test_sad2_adds_the_differences_of_neighbours():
    r = run("sad2 (4) r9:uw r2:ub r3:ub", "bdw", r2=u8(1, 200, 5, 5), r3=u8(4, 100, 5, 6))
    assert r(9, "u2", 4)[::2] == [103, 1]


def test_smov_moves_the_lanes_that_its_mask_names():
    r = run("(W) mov (1) a0.0:uw 288:uw\n smov (8) r[a0.0]<1>:d r2:d 0x85:uw",
            "skl", lanes=0x7F, r2=i32(*range(1, 9)))
    assert r(9, "i4") == [1, 0, 3, 0, 0, 0, 0, 0]


@pytest.mark.parametrize("target, option, kind", [
    ("skl", "{AccWrEn}", "d"), ("tgllp", "{AccWrEn}", "ud"), ("pvc", "", "d"), ("pvc", "", "ud")])
def test_mach_gives_both_halves_of_a_product(target, option, kind):
    dtype = {"d": "i4", "ud": "u4"}[kind]
    a, b = np.random.default_rng(1).integers(0, 2**32, (2, 8), "u4").view(dtype)
    r = run(f"""mul (8) acc0:{kind} r2:{kind} r3.0<2;1,0>:uw
                mach (8) r9:{kind} r2:{kind} r3:{kind} {option}
                mov (8) r10:ud acc0:ud""", target, r2=a, r3=b)
    products = [x * y for x, y in zip(a.tolist(), b.tolist())]
    assert r(9, dtype) == [product >> 32 for product in products]
    assert r(10, "u4") == [product % 2**32 for product in products]


@pytest.mark.parametrize("target, opcode", [("icllp", "mach"), ("dg2", "mach"), ("pvc", "macl")])
def test_the_low_half_of_a_product(target, opcode):
    r = run(f"(W) mul (2) acc0:d r2:d r3.0<2;1,0>:uw\n {opcode} (2) r9:d r2:d r3:d",
            target, r2=i32(100000, -3), r3=i32(100000, 70000))
    assert r(9, "i4", 2) == [10**10 % 2**32, -210000]


def test_mach_adds_whatever_the_accumulator_holds():
    r = run("mov (2) acc0:d r4:d\n mach (2) r9:d r2:d r3:d {AccWrEn}",
            r2=i32(2**16), r3=i32(2**17 + 5), r4=i32(-1, 1))
    assert r(9, "i4", 2) == [1, 2]


@pytest.mark.parametrize("opcode, low, carries", [
    ("addc", [0, 3, 2**32 - 2, 0], [1, 0, 1, 0]),
    ("subb", [2**32 - 2, 2**32 - 1, 0, 0], [0, 1, 0, 0])])
def test_carries(opcode, low, carries):
    r = run(f"{opcode} (4) r9:ud r2:ud r3:ud {{AccWrEn}}\n mov (4) r10:ud acc0:ud",
            r2=i32(-1, 1, -1, 0), r3=i32(1, 2, -1, 0))
    assert (r(9, "u4", 4), r(10, "u4", 4)) == (low, carries)


def test_a_comparison_writes_the_flag_bits_of_enabled_lanes_only():
    r = run("""(W) mov (1) f1.0:ud 0xAAAAAAAA:ud
               cmp (8|M16) (gt)f1.0 r9:d r2:d r3:ud
               (W) mov (1) r10:ud f1.0:ud""",
            lanes=0x003F0000, r2=i32(1, -1, 5, 0, 9, 0, 9, 0), r3=u32(0, 0, 2**31, 0, 8, 1, 0, 1))
    assert r(9, "i4") == [-1, 0, 0, 0, -1, 0, 0, 0]
    assert r(10, "u4", 1) == [0xAA91AAAA]


def test_a_condition_is_on_the_stored_result():
    r = run("""add (4) (eq)f0.0 r9.0<2>:uw r2:d 1:w
               add (4) (ov)f0.1 r9:d r2:d 1:w
               (W) mov (1) r10:ud f0.0:ud""", r2=i32(65535, -1, 1, MAX))
    assert r(10, "u2", 2) == [0b1011, 0b1000]


@pytest.mark.parametrize("predicate, lanes", [
    ("f0.0", 0x10F3), ("~f0.0", 0xEF0C), ("f0.0.any4h", 0xF0FF), ("f0.0.all2h", 0x00F3),
    ("~f0.0.all4h", 0xFF0F), ("f0.0.any16h", 0xFFFF), ("f0.0.anyv", 0x1FF3), ("f0.0.allv", 0x0001)])
def test_predicates(predicate, lanes):
    r = run(f"""(W) mov (1) f0.0:uw 0x10F3:uw
                (W) mov (1) f1.0:uw 0x0F01:uw
                ({predicate}) mov (16) r9:w 1:w
                ({predicate}) sel (16) r10:w r2:w 7:w""", "skl", r2=i16(5))
    assert r(9, "i2", 16) == [lanes >> lane & 1 for lane in range(16)]
    assert r(10, "i2", 16) == [5 if lanes >> lane & 1 else 7 for lane in range(16)]


def test_architecture_registers():
    r = run("""(W) mov (1) r9.0:ud ce0:ud
               (W) mov (1) r9.1:ud sr0.2:ud
               (W) mov (1) r9.2:ud ip:ud
               (W) mov (2) r10:ud tm0.0<1;1,0>:ud
               (W) mov (2) r11:ud tm0.0<1;1,0>:ud
               (W) cmp (1) (gt)f0.0 r9.2:uq r11:uq r10:uq
               (W) mov (16) r10:ud 0:ud""", "skl", lanes=0x35, r9=u64(0))
    assert r(9, "i4", 5) == [0x35, 0x35, 32, 0, -1]
