"""Control flow, and what stops a thread."""

import pytest

from support.eu import Stopped, assemble, i32, run, u16

LANES = i32(*range(8))


@pytest.mark.parametrize("target", ["bdw", "icllp", "tgllp"])
@pytest.mark.parametrize("lanes", [0xFF, 0x0F, 0xF0, 0x01])
def test_nested_if_and_else(target, lanes):
    r = run("""cmp (8) (lt)f0.0 null:d r2:d 4:w
               and (8) (ne)f1.0 null:d r2:d 1:w
               (f0.0) if (8) OTHERWISE OUTER
                   (f1.0) if (8) INNER INNER
                       add (8) r9:d r9:d 1:w
                   INNER: endif (8) ELSE
                   add (8) r9:d r9:d 10:w
               ELSE: else (8) OUTER OUTER
               OTHERWISE:
                   add (8) r9:d r9:d 100:w
                   (W) mov (1) r10:d 1:w
               OUTER: endif (8) END
               END: add (8) r9:d r9:d 1000:w""", target, lanes, r2=LANES)
    expected = [1010, 1011, 1010, 1011, 1100, 1100, 1100, 1100]
    assert r(9, "i4") == [value * (lanes >> lane & 1) for lane, value in enumerate(expected)]
    assert r(10, "i4", 1) == [lanes > 0x0F], "a part that no lane takes is jumped over"


def test_while_with_break_and_cont():
    r = run("""LOOP:
                   add (8) r3:d r3:d 1:w
                   cmp (8) (gt)f0.0 null:d r3:d r2:d
                   (f0.0) break (8) WHILE WHILE
                   cmp (8) (lt)f1.0 null:d r3:d 6:w
                   cmp (8) (eq)f0.0 null:d r3:d 2:w
                   (f0.0) cont (8) WHILE WHILE
                   add (8) r9:d r9:d r3:d
               WHILE: (f1.0) while (8) LOOP
               add (8) r9:d r9:d 100:w""", "skl", r2=LANES)
    assert r(9, "i4") == [100, 101, 101, 104, 108, 113, 119, 119]


@pytest.mark.parametrize("target, jumps_if", [("skl", "ne"), ("icllp", "eq"), ("pvc", "eq")])
def test_goto_forwards_and_backwards(target, jumps_if):
    """Gen8 and Gen9 go forwards where the predicate is false."""
    r = run(f"""cmp (8) ({jumps_if})f0.0 null:d r2:d 0:w
               (f0.0) goto (8) SKIPPED SKIPPED
               LOOP:
                   add (8) r9:d r9:d r2:d
                   add (8) (gt)f0.0 r2:d r2:d -1:w
                   (f0.0) goto.b (8) LEFT LOOP
               LEFT: join (8) SKIPPED
               add (8) r9:d r9:d 100:w
               SKIPPED: join (8) END
               END: add (8) r9:d r9:d 1000:w""", target, 0xFF, r2=LANES)
    assert r(9, "i4") == [1000, 1101, 1103, 1106, 1110, 1115, 1121, 1128]


def test_halted_lanes_come_back_at_the_final_halt():
    r = run("""cmp (8) (lt)f0.0 null:d r2:d 3:w
               (f0.0) halt (8) LAST END
               mov (8) r9:d 1:w
               LAST: halt (8) END END
               END: add (8) r9:d r9:d 10:w""", "skl", 0xFF, r2=LANES)
    assert r(9, "i4") == [10] * 3 + [11] * 5


@pytest.mark.parametrize("target", ["skl", "dg2"])
def test_jmpi_moves_the_whole_thread_by_one_flag_bit(target):
    r = run("""(W) mov (1) f0.0:uw 2:uw
               (W&f0.0) jmpi FIRST
               add (8) r9:d r9:d 1:w
               FIRST: (W&~f0.0) jmpi SECOND
               add (8) r9:d r9:d 10:w
               SECOND:""", target)
    assert r(9, "i4") == [1] * 8


def test_brd_and_brc_part_lanes_until_they_meet():
    r = run("""cmp (8) (lt)f0.0 null:d r2:d 3:w
               (f0.0) brc (8) MEET MEET
               add (8) r9:d r9:d 1:w
               MEET: join (8) LOOP
               LOOP: add (8) r9:d r9:d 10:w
               add (8) (gt)f0.0 r2:d r2:d -4:w
               (f0.0) brd (8) LOOP
               add (8) r9:d r9:d 100:w""", "skl", 0xFF, r2=LANES)
    assert r(9, "i4") == [110, 110, 110, 111, 111, 121, 121, 121]


def test_a_write_to_ip_is_a_jump():
    r = run("(W) add (1) ip:ud ip:ud 32:uw\n mov (1) r9.0:d 1:w\n mov (1) r9.1:d 2:w", "skl")
    assert r(9, "i4", 2) == [0, 2]


def test_lanes_call_and_return_on_their_own():
    r = run("""cmp (8) (ge)f0.0 null:d r2:d 2:w
               (f0.0) call (8) r20 FUNCTION
               add (8) r9:d r9:d 100:w
               (W) jmpi END
               FUNCTION:
                   add (8) r9:d r9:d 1:w
                   cmp (8) (lt)f0.0 null:d r2:d 5:w
                   (f0.0) ret (8) r20
                   add (8) r9:d r9:d 10:w
                   ret (8) r20
               END:""", "tgllp", 0xFF, r2=LANES)
    assert r(9, "i4") == [100, 100, 101, 101, 101, 111, 111, 111]


def test_recursion_leaves_the_outer_calls_lanes_parked():
    r = run("""(W) mov (1) a0.0:uw 1024:uw
               call (8) r20 FUNCTION
               (W) jmpi END
               FUNCTION:
                   (W) mov (2) r[a0.0]<1>:ud r20:ud
                   (W) add (1) a0.0:uw a0.0:uw 8:uw
                   add (8) (lt)f0.0 r2:d r2:d -1:w
                   (f0.0) goto (8) JOIN JOIN
                   call (8) r20 FUNCTION
                   JOIN: join (8) REST
                   REST: add (8) r9:d r9:d 1:w
                   (W) add (1) a0.0:uw a0.0:uw -8:w
                   (W) mov (2) r20:ud r[a0.0]<1;1,0>:ud
                   ret (8) r20
               END:""", "dg2", 0xFF, r2=LANES)
    assert r(9, "i4") == list(range(1, 9))


def test_calla_takes_an_offset_from_the_instruction_base():
    r = run("""calla (8) r20 r2.0
               (W) jmpi END
               mov (8) r9:d 7:w
               ret (8) r20
               END:""", "dg2", 0xFF, r2=i32(32))
    assert r(9, "i4") == [7] * 8


def test_code_longer_than_a_block():
    assert run("add (8) r9:d r9:d 1:w\n" * 1000)(9, "i4") == [1000] * 8


def test_an_illegal_instruction_that_is_jumped_over_does_no_harm():
    assert run("(W&~f0.0) jmpi END\n illegal\n END: mov (1) r9:d 1:w")(9, "i4", 1) == [1]


@pytest.mark.parametrize("target, code, reason", [
    ("tgllp", "nop\n illegal", "at 16: illegal instruction"),
    ("tgllp", "nop\n mov (16) r127:d 0:w",
     "at 16: mov .* r127 reaches past the thread's 128 registers"),
    ("dg2", "mov (8) r9:d r200:d", "at 0: mov .* r200 reaches past"),
    ("skl", "(W) mov (1) a0.0:uw 4090:uw\n mov (8) r9:d r[a0.0]<1;1,0>:d",
     "at 16: an indirect operand at byte 4094"),
    ("skl", "(W) mov (1) a0.0:uw 0:uw\n mov (8) r[a0.0,-32]<1>:d 0:w",
     "at 16: an indirect operand"),
    ("tgllp", "send.dc1 (16) r127 r2 null 0x0 0x04205EFE", "at 0: send.* r127 reaches past"),
    ("dg2", "dpas.8x8 (8) r121:d null:d r10:b r20:b", "r121 reaches past"),
    ("dg2", "calla (8) r20 r2.0", "at 1048576: "),
    ("dg2", "calla (8) r20 r2.1", "at 4: a branch leads to a misaligned address"),
    ("skl", "(W) or (1) cr0.0:ud cr0.0:ud 1:uw\n add (8) r9:f r2:f r2:f",
     "ALT floating-point mode"),
    ("tgllp", "(W) sync.host null", "waiting for the host is not implemented"),
    ("tgllp", "nop\n (W) sync.bar null", "at 16: barrier"),
    ("skl", "(W) wait n0.0:ud", "at 0: barrier"),
    ("tgllp", "nop\n SPIN: (W) jmpi SPIN", "at 16: budget"),
])
def test_what_stops_a_thread(target, code, reason):
    with pytest.raises(Stopped, match=reason):
        run(code, target, r2=i32(2**20, 4))


def test_the_addresses_of_disabled_lanes_do_not_matter():
    r = run("(W) mov (8) a0.0:uw r3:uw\n mov (8) r9:d r[a0.0]<1,0>:d",
            lanes=1, r2=i32(7)[:8], r3=u16(64, *[60000] * 7))
    assert r(9, "i4", 2) == [7, 0]


def test_a_send_takes_its_descriptor_from_a0_each_time():
    r = run("""send.dc1 (8) null r2 r3 0x40 0x02026EFE
               (W) mov (1) a0.0:ud 0x02106EFE:ud
               AGAIN: mov (16) r12:d r10:d
               send.dc1 (8) r10 r2 null 0x0 a0.0
               (W) cmp (1) (ne)f0.0 null:ud a0.0:ud 0x02206CFE:ud
               (W) mov (1) a0.0:ud 0x02206CFE:ud
               (W&f0.0) jmpi AGAIN""", r2=LANES * 4, r3=LANES + 1)
    assert r(12, "i4", 16) == [*range(1, 9), *[0] * 8]
    assert r(10, "i4", 16) == [*range(1, 9), *range(2, 9), 0]


@pytest.mark.parametrize("target", ["bdw", "skl", "icllp"])
def test_a_send_with_no_response_can_name_an_accumulator(target):
    """That is architecture register 32, as in IGT's fill kernels. iga64 would put null for it."""
    def code(descriptor):
        binary = assemble(f"""send (8) null:uw r2 0xC {descriptor}
                              send (8) r10:ud r2 0xC 0x02106EFE""", target)
        return (int.from_bytes(binary, "little") | 32 << 53).to_bytes(len(binary), "little")

    r = run(code(0x04026EFE), target, r2=LANES * 4, r3=LANES + 1)
    assert r(10, "i4") == list(range(1, 9))
    with pytest.raises(Stopped, match="a message must be in general registers"):
        run(code(0x02106EFE), target)
