# SPDX-License-Identifier: MIT
"""Every bit of cr0, and the dispatch mask in sr0."""

from math import inf, nan

import numpy as np
import pytest

from support.eu import Stopped, f32, i32, run, u32

SINGLE_FLOW, VECTOR_MASK, ROUNDS_TO_INTEGER = 1 << 2, 1 << 3, 1 << 12
KNOWN_BITS = [0, 2, 3, 4, 5, 6, 7, 10, 12, 14, 30]
LANES = i32(*range(16))


def setting(bits, dword=0):
    return f"(W) or (1) cr0.{dword}:ud cr0.{dword}:ud {bits}:ud\n"


@pytest.mark.parametrize("mode, function", enumerate([np.rint, np.ceil, np.floor, np.trunc]))
@pytest.mark.parametrize("source, source_type", [("hf", "f2"), ("f", "f4"), ("df", "f8")])
@pytest.mark.parametrize("kind, dtype", [("d", "i4"), ("ud", "u4"), ("q", "i8")])
def test_bit_12_makes_conversions_to_integers_round(mode, function, source, source_type, kind,
                                                    dtype):
    values = np.array([0.5, 1.5, 2.5, -0.25, -1.5, -2.75, 7, 1000.5], source_type)
    move = f"mov (8) r10:{kind} r2:{source}"
    lowest = np.iinfo(dtype).min
    for control, expected in (0, np.trunc(values)), (ROUNDS_TO_INTEGER, function(values)):
        r = run(setting(control | mode << 4) + move, "pvc", r2=values)
        assert r(10, dtype) == np.maximum(expected.astype("i8"), lowest).tolist()


def test_rounded_conversions_clamp_and_follow_arithmetic():
    r = run(setting(ROUNDS_TO_INTEGER) + """mov (4) r10.0<4>:ub r2:f
                                            mul (4) r11:d r3:f 0.5:f""",
            r2=f32(254.5, 255.5, nan, inf), r3=f32(3, 5, -7, 1e10))
    assert r(10, "u4", 4) == [254, 255, 0, 255]
    assert r(11, "i4", 4) == [2, 2, -4, 2**31 - 1]


def test_the_same_code_runs_in_each_mode_that_a_register_gives():
    """As oneDNN does around its divisions, and with types that translation does not follow."""
    r = run("""AGAIN: (W) mov (1) cr0.0:ud r3.0:ud
               mov (8) r11:d r10:d
               mov (8) r10:d r2:f
               (W) cmp (1) (ne)f0.0 null:ud r3.0:ud 0:ud
               (W) and (1) r3.0:ud r3.0:ud -4097:w
               (W&f0.0) jmpi AGAIN""", r2=f32(1.75)[:8], r3=u32(ROUNDS_TO_INTEGER, 0))
    assert (r(11, "i4", 1), r(10, "i4", 1)) == ([2], [1])


@pytest.mark.parametrize("bit", range(32))
def test_each_bit_of_the_first_dword_is_known_or_named(bit):
    code = setting(1 << bit) + "mov (8) r10:d r2:d"
    if bit in KNOWN_BITS:
        assert run(code, r2=LANES)(10, "i4") == list(range(8))
    else:
        with pytest.raises(Stopped, match=rf"at 16: .*bit {bit} of cr0\.0\)? is not implemented"):
            run(code)


def test_of_the_exceptions_only_that_of_a_failed_assert_is_ignored():
    assert run(setting(1 << 29, 1) + "(W) mov (1) r10:ud cr0.1:ud")(10, "u4", 1) == [1 << 29]
    with pytest.raises(Stopped, match=r"at 0: bit 13 of cr0\.1 is not implemented"):
        run(setting(1 << 13, 1))


def test_in_single_program_flow_lanes_must_branch_alike():
    code = setting(SINGLE_FLOW) + """cmp (16) (lt)f0.0 null:d r2:d r4.0<0;1,0>:d
                                     (f0.0) if (16) DONE DONE
                                     mov (16) r10:d 1:w
                                     DONE: endif (16) END
                                     END:"""
    assert run(code, r2=LANES, r4=i32(16, 0))(10, "i4", 16) == [1] * 16
    assert run(code, r2=LANES, r4=i32(0, 0))(10, "i4", 16) == [0] * 16
    assert run(code, lanes=0xF, r2=LANES, r4=i32(4, 0))(10, "i4", 5) == [1, 1, 1, 1, 0]
    with pytest.raises(Stopped, match="at 32: the lanes disagree on a branch in single program"):
        run(code, r2=LANES, r4=i32(4, 0))


@pytest.mark.parametrize("code, lanes", [
    ("(W) mov (1) sr0.2:ud 0xFFFF:uw", 0xFFFF),
    ("(W) mov (1) sr0.2:ud 0x0F0F:uw", 0x0F0F),
    ("(W) mov (1) sr0.3:ud 0x0F0F:uw", 0x00FF),
    ("(W) mov (1) sr0.3:ud 0x0F0F:uw\n" + setting(VECTOR_MASK), 0x0F0F),
    (setting(VECTOR_MASK) + "(W) mov (1) sr0.2:ud 0x0F0F:uw", 0x00FF),
])
def test_a_thread_can_change_its_dispatch_mask(code, lanes):
    r = run(code + "\n mov (16) r10:d 1:w", lanes=0xFF)
    assert r(10, "i4", 16) == [lanes >> lane & 1 for lane in range(16)]


def test_a_lane_that_leaves_the_dispatch_mask_does_not_rejoin():
    r = run("""cmp (8) (lt)f0.0 null:d r2:d 4:w
               (f0.0) if (8) DONE DONE
               (W) mov (1) sr0.2:ud 0x33:uw
               DONE: endif (8) END
               END: mov (8) r10:d 1:w""", lanes=0xFF, r2=LANES)
    assert r(10, "i4") == [1, 1, 0, 0, 1, 1, 0, 0]


WIDENED = "(W) or (1) sr0.2:ud sr0.2:ud 0xFFFFFF00:ud\n"


def test_added_lanes_do_not_run_code_that_narrower_branches_skip():
    r = run(WIDENED + """cmp (8) (lt)f0.0 null:d r2:d 8:w
                         (f0.0) goto (8) INNER OUTER
                         INNER: join (8) OUTER
                         (W) mov (1) r10:d 1:w
                         OUTER: join (8) END
                         END: mov (16) r12:d 1:w""", lanes=0xFF, r2=LANES)
    assert r(10, "i4", 1) + r(12, "i4", 16) == [0] + [1] * 16


def test_added_lanes_do_not_hold_up_a_narrower_return():
    r = run(WIDENED + """(W) call (1) r20 FUNCTION
                         (W) jmpi END
                         FUNCTION: ret (8) r20
                         (W) mov (1) r10:d 1:w
                         END: mov (16) r12:d 1:w""", lanes=0xFF)
    assert r(10, "i4", 1) + r(12, "i4", 16) == [0] + [1] * 16


def test_added_lanes_take_part_in_branches_that_name_them():
    r = run(WIDENED + """cmp (16) (ge)f0.0 null:d r2:d 12:w
                         (f0.0) if (16) DONE DONE
                         mov (16) r10:d 1:w
                         DONE: endif (16) END
                         END:""", lanes=0xFF, r2=LANES)
    assert r(10, "i4", 16) == [0] * 12 + [1] * 4
