"""Our decoder and Intel's disassembler say the same of every instruction, operand by operand."""

import collections
import functools
import random
import re
import struct

import pytest

from isa import oracle
from support import kernels

COMPACTED = 1 << 29
OPCODE = 0x7f
MUTANTS = 4000

# iga64 prints these, though the manuals forbid them.
STRICTER = re.compile(
    r"Dst\.HorzStride 0|IsImm|Src\d\.(DataType|VertStride|RepCtrl|SubBytePrecision)|SFID|AccessMode"
    r"|in Align16|(sync|sendc?|math) with (Dst|Src\d)\.|sync with FuncCtrl|Opcode 90|not aligned")

pytestmark = pytest.mark.parametrize("generation", oracle.GENERATIONS, ids=lambda each: each.name)


def text_sections(zebin):
    table, count, names = struct.unpack_from("<40xQ12x2H", zebin)
    sections = [struct.unpack_from("<I20x2Q", zebin, table + 64 * index) for index in range(count)]
    return [zebin[start:start + size] for name, start, size in sections
            if zebin.startswith(b".text", sections[names][1] + name)]


@functools.cache
def compiled(generation):
    """Each distinct instruction in the conformance binaries."""
    return sorted({instruction for (build, _), zebin in kernels.stored().items()
                   if build.rsplit("-", 1)[0] in generation.targets
                   for code in text_sections(zebin) for instruction in oracle.split(code)})


def by_opcode(generation):
    groups = collections.defaultdict(list)
    for instruction in compiled(generation):
        groups[instruction[0] & OPCODE, len(instruction)].append(instruction)
    return groups


def assert_all_same(generation, instructions):
    lines = zip(instructions, generation.theirs(instructions), generation.ours(instructions),
                strict=True)
    differences = [oracle.describe(*each) for each in lines
                   if not (each[1] and oracle.same(generation, *each[1:]))]
    assert not differences, "\n".join(differences[:10])


def assert_same_where_valid(generation, instructions, at_least):
    compared, differences = 0, []
    lines = generation.ours(instructions)
    decoded = [(instruction, ours) for instruction, ours in zip(instructions, lines, strict=True)
               if not (ours.startswith("error") and STRICTER.search(ours))]
    for (instruction, ours), theirs in zip(decoded, generation.theirs([i for i, _ in decoded])):
        if theirs is None or re.search(r"INVALID|\?\s+\(", theirs):
            continue
        if theirs.split()[0] == "illegal" and "Opcode" in ours:
            continue  # its name for two opcodes of Xe3p that it does not know either
        if re.search(r"math.*r\[", ours) and generation.is_xe:
            continue  # iga64 ignores AddrMode on those operands of math that cannot be indirect
        compared += 1
        if not oracle.same(generation, theirs, ours):
            differences.append(oracle.describe(instruction, theirs, ours))
    assert not differences, "\n".join(differences[:10])
    assert compared >= at_least * len(instructions)


def test_every_compiled_instruction(generation):
    assert len(compiled(generation)) > 10000
    assert_all_same(generation, compiled(generation))


def test_every_compaction_index(generation):
    """An index is at most five bits, so some six-bit window holds it whole."""
    opcodes = (0x61, 0x40, 0x5b, 0x59) if generation.is_xe else (0x01, 0x40, 0x5b)
    groups = by_opcode(generation)
    bases = [int.from_bytes(groups[opcode, 8][0], "little") for opcode in opcodes
             if groups[opcode, 8]]
    assert len(bases) >= 2
    words = {base & ~(63 << low) | value << low | COMPACTED
             for base in bases for low in range(8, 60, 2) for value in range(64)}
    assert_same_where_valid(generation, [word.to_bytes(8, "little") for word in sorted(words)], 0.7)


def test_every_compacted_dpas(generation):
    """Some rows of its table differ only in Atomic. It came with Xe-HPG."""
    low, rows = (24, range(22, 32)) if generation.isa == 4 else (18, range(16))
    instructions = [(0x59 | COMPACTED | row << low).to_bytes(8, "little") for row in rows]
    if generation.isa >= 4:
        assert_all_same(generation, instructions)
    else:
        assert not any("dpas" in line for line in generation.ours(instructions))


def test_mutated_instructions(generation):
    chance = random.Random(generation.name)
    groups = list(by_opcode(generation).values())
    mutants = []
    for _ in range(MUTANTS):
        original = chance.choice(chance.choice(groups))
        bits = int.from_bytes(original, "little")
        for _ in range(chance.randint(1, 4)):
            bits ^= 1 << chance.randrange(8 * len(original)) & ~COMPACTED
        if chance.random() < 0.3:
            bits = bits & ~OPCODE | chance.randrange(OPCODE + 1)
        mutants.append(bits.to_bytes(len(original), "little"))
    assert_same_where_valid(generation, mutants, 0.4)


# Forms that the compiled cases lack, with the first and last generation that has each.
FORMS = [
    (0, 8, "(~f1.1) avg (8|M8) (ov)f1.1 (sat)r[a0.3,-64]<2>:w -(abs)r[a0.1,30]<4;2,1>:b -3:w"),
    (0, 8, "mov (8|M0) r1.0<1>:uw 0x76543210:uv"),
    (0, 7, "mov (4|M0) r1.0<1>:f 0x30201000:vf"),
    (0, 8, "mov (1|M0) r1.1<1>:df 0x400921FB54442D18:df"),
    (0, 8, "mov (8|M0) r1.0<1>:ud r[a0.2,4]<4,1>:ud"),
    (0, 8, "mov (1|M0) r1.0<1>:ud tm0.1<0;1,0>:ud"),
    (0, 8, "mov (1|M0) r1.0<1>:ud ce0.0<0;1,0>:ud"),
    (0, 8, "cmpn (8|M0) (un)f0.1 null<1>:f acc1.0<8;8,1>:f r2.0<8;8,1>:f"),
    (0, 8, "bfrev (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud"),
    (0, 8, "bfi1 (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud 3:ud"),
    (0, 8, "bfi2 (8|M0) r1.0<1>:ud r2.0<4;1>:ud r3.1<0;0>:ud r4.0<1>:ud"),
    (0, 8, "subb (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud r3.0<8;8,1>:ud"),
    (0, 8, "(f0.1) cont (16|M16) 32 64"),
    (0, 8, "(f0.1) halt (16|M0) 32 64"),
    (0, 8, "goto.b (16|M0) 32 64"),
    (0, 8, "(W) jmpi r3.2:d"),
    (0, 8, "calla (8|M0) r4.2 32"),
    (0, 6, "brd (1|M0) 32"),
    (0, 6, "brc (1|M0) 32 48"),
    (0, 4, "(f0.0.any4h) mov (8|M4) r1.0<1>:d r2.0<8;8,1>:d"),
    (0, 4, "(f0.0.allv) mov (8|M0) r1.0<1>:d r2.0<8;8,1>:d {AccWrEn}"),
    (0, 3, "math.idiv (8|M0) r1.0<1>:d r4.0<8;8,1>:d r5.0<8;8,1>:d"),
    (0, 1, "(W) mad (1|M0) r1.3<1>:f r2.5<0;0>:f r3.1<0;0>:f r4.2<0>:f"),
    (0, 1, "(W) mad (1|M0) r1.3<1>:df r2.1<0;0>:df r3.2<0;0>:df r4.3<0>:df"),
    (0, 1, "dp4 (8|M0) r1.0<1>:f r2.0<8;8,1>:f r3.0<8;8,1>:f"),
    (0, 1, "sada2 (8|M0) r1.0<2>:uw r2.0<8;8,1>:ub r3.0<8;8,1>:ub"),
    (1, 1, "mad (8|M0) r1.0<1>:f r2.0<2;1>:f r3.1<0;0>:hf r4.0<1>:hf"),
    (1, 2, "sends (8|M0) r1:ud r2 r4 a0.2 a0.0"),
    (2, 7, "mad (8|M0) r1.0<2>:w -3:w r3.0<4;0>:w 0xFFF0:uw"),
    (2, 8, "movi (8|M0) r1.0<1>:ud r[a0.0]<1,0>:ud null<0;1,0>:ud"),
    (3, 8, "dp4a (8|M0) r1.0<1>:d r2.0<8;1>:d r3.0<8;1>:ud r4.0<1>:d"),
    (4, 8, "mov (8|M0) r1.0<1>:bf r2.0<1;1,0>:f"),
    (4, 8, "bfn.0x96 (8|M0) (lt)f0.0 r1.0<1>:ud r2.0<1;0>:ud r3.0<1;0>:ud r4.0<1>:ud"),
    (4, 4, "dpasw.8x4 (8|M0) r10:d null:d r20:u4 r30:s2"),
    (4, 8, "dpas.8x8 (8|M0) r10:d r10:d r20:b r30:b {Atomic}"),
    (5, 8, "dpas.8x3 (16|M0) r10:f r14:f r20:tf32 r30:tf32"),
    (5, 8, "(f3.1.all) mov (16|M16) r1.33<1>:ub r[a0.1,-513]<1;1,0>:ub"),
    (5, 7, "srnd (16|M0) r1.0<1>:hf r2.0<1;1,0>:f r3.0<1;1,0>:f"),
    (8, 8, "srnd (16|M0) r1.0<2>:hf r2.0<1;1,0>:f r3.0<2;1,0>:uw"),
    (5, 8, "sync.bar f1.0:ud"),
    (6, 8, "send.ugm (16|M0) r1 r2 r4:2 0x12380000:a0.2 0x22100500"),
    (7, 8, "mov (16|M0) r1.0<1>:hf8 r2.0<1;1,0>:hf"),
    (7, 8, "mov (1|M0) s0.1<1>:uq 0x0504030201:uq"),
    (7, 8, "send.ugm (16|M0) null r[s0.8] 0x0 0x06000504"),
    (8, 8, "add (16|M0) r30.0<1>:q r[a0.20,8]<1;1,0>:q r511.1<2;1,0>:d"),
    (8, 8, "add (16|M0) r30.0<1>:d r400.0<1;1,0>:d 7:w"),
    (8, 8, "mad (16|M0) r30.0<1>:f r310.0<1;0>:f r320.1<0;0>:f r330.0<1>:f"),
    (8, 8, "math.inv (16|M0) r30.0<1>:f 0x40000000:f"),
    (8, 8, "math.sigm (16|M0) r1.0<1>:bf r2.0<1;1,0>:bf"),
    (8, 8, "calla (16|M0) r127.4 r510.4"),
    (8, 8, "shfl.idx4 (16|M0) r1.0<1>:ud r2.0<1;1,0>:ud r3.1<4;1,0>:ub"),
    *((8, 8, f"lfsr.{width} (16|M0) r1.0<1>:ud r2.0<1;1,0>:ud r3.0<1;1,0>:ud")
      for width in ("b32", "b16v2", "b8v4")),
    *((8, 8, f"dnscl.{function} (16|M0) r1.0<1>:ud r2.0<1;0>:ud r3.0<1;0>:ud r4.0<1>:ud")
      for function in ("hftoe2m1.mode1.srnd", "bftoint4.mode2.rne")),
    (8, 8, "dpas.8x8 (16|M0) r10:f r20:f r30:e2m1 r40:e2m1"),
    (8, 8, "bdpas.8x8 (16|M0) r10:f r20:f r30:bf8 r40:hf8 r300.32:ub r301.8:ub"),
    (8, 8, "bdpas.8x8 (16|M0) r10:f null:f r30:e2m1 r40:e2m1 null:ub r155.24:ub"),
    (8, 8, "sendgx.ugm (16|M0) r300 r400:2 r500:2 s0.16 0x9000"),
    (8, 8, "sendgx.slm (16|M0) null r40:1 null:0 0x1000"),
]


def test_assembled_forms(generation):
    lines = [line for first, last, line in FORMS if first <= generation.isa <= last]
    instructions = oracle.split(generation.assemble(lines))
    assert len(instructions) == len(lines)
    assert_all_same(generation, instructions)
