# SPDX-License-Identifier: MIT
"""The systolic matrix product, alone and in chains."""

import numpy as np
import pytest

from support.eu import assemble, run

PRECISIONS = {"b": 8, "ub": 8, "s4": 4, "u4": 4, "s2": 2, "u2": 2, "hf": 16, "bf": 16, "tf32": 32}


def matrix(random, kind, shape):
    """Small values of the type, and their bits."""
    bits = PRECISIONS[kind]
    if bits <= 8:
        values = random.integers(0, 2**bits, shape) - (0 if kind[0] == "u" else 2**(bits - 1))
        return values, values % 2**bits
    values = random.integers(-20, 20, shape) / 4
    if kind == "hf":
        return values, values.astype("f2").view("u2")
    return values, values.astype("f4").view("u4") >> 32 - bits


def pack(elements, bits):
    """Runs along the last axis become dwords."""
    runs = elements.astype("u8").reshape(*elements.shape[:-1], -1, 32 // bits)
    return (runs << np.arange(0, 32, bits, "u8")).sum(-1).astype("u4")


@pytest.mark.parametrize("target, columns, rows, b_kind, a_kind", [
    ("dg2", 8, 8, "b", "ub"), ("dg2", 8, 3, "s4", "b"), ("dg2", 8, 8, "u2", "s4"),
    ("dg2", 8, 4, "ub", "s2"), ("dg2", 8, 8, "hf", "hf"), ("pvc", 16, 1, "bf", "bf"),
    ("pvc", 16, 8, "u4", "u4"), ("pvc", 16, 5, "tf32", "tf32")])
@pytest.mark.parametrize("accumulates", [True, False])
def test_dpas(target, columns, rows, b_kind, a_kind, accumulates):
    random = np.random.default_rng(3)
    widest = max(PRECISIONS[a_kind], PRECISIONS[b_kind], 4)
    kind, dtype = ("f", "f4") if widest > 8 else ("d", "i4")
    a, a_bits = matrix(random, a_kind, (rows, 256 // widest))
    b, b_bits = matrix(random, b_kind, (256 // widest, columns))
    c = random.integers(-99, 99, (rows, columns)).astype(dtype)
    r = run(f"dpas.8x{rows} ({columns}) r40:{kind} {'r10' if accumulates else 'null'}:{kind} "
            f"r20:{b_kind} r30:{a_kind}", target,
            r10=c, r20=pack(b_bits.T, PRECISIONS[b_kind]).T, r30=pack(a_bits, PRECISIONS[a_kind]))
    assert r(40, dtype, rows * columns) == (a @ b + c * accumulates).ravel().tolist()


def chain_operands(columns):
    """Sums of 100 in r10, and factors in r20 and r30 whose product is 64 everywhere."""
    return {"r10": np.full(8 * columns, 100, "i4"), "r20": np.full(32 * columns, 2, "i1"),
            "r30": np.full(256, 1, "i1")}


def products(target, *members):
    """Each member is "dst src0" with its options. Returns the code, and the operands."""
    columns = 8 if target == "dg2" else 16
    lines = [f"dpas.8x8 ({columns}) {dst}:d {src0}:d r20:b r30:b {' '.join(options)}"
             for dst, src0, *options in map(str.split, members)]
    return "\n".join(lines), chain_operands(columns)


@pytest.mark.parametrize("target", ["dg2", "pvc", "bmg"])
@pytest.mark.parametrize("members, expected", [
    (["r10 r10", "r10 r10"], {10: 228}),
    (["r10 null {Atomic}", "r10 r10"], {10: 164}),
    (["r10 null {Atomic}", "r10 r10", "r10 r10"], {10: 228}),
    (["r10 r10 {Atomic}", "r10 null {Atomic}", "r40 r10"], {10: 64, 40: 164}),
    (["r10 null {Atomic}", "r40 null {Atomic}", "r50 null {Atomic}", "r60 r10"], {60: 164}),
    # By then the first result has left the pipeline.
    (["r10 null {Atomic}", *["r40 null {Atomic}"] * 3, "r60 r10"], {60: 128}),
])
def test_a_chain_does_not_see_its_results_in_flight(target, members, expected):
    code, operands = products(target, *members)
    r = run(code, target, **operands)
    assert {number: set(r(number, "i4", 64)) for number in expected} == {
        number: {value} for number, value in expected.items()}


def test_a_chain_hides_results_from_factors_and_from_parts_of_operands():
    r = run("""dpas.8x4 (8) r24:d null:d r20:b r30:b {Atomic}
               dpas.8x2 (8) r30:d null:d r20:b r30:b {Atomic}
               dpas.8x8 (8) r10:d r10:d r20:b r30:b""", "dg2", **chain_operands(8))
    assert r(10, "i4", 64) == [164] * 64
    assert r(24, "i4", 32) + r(30, "i4", 16) == [64] * 48


def test_any_other_instruction_ends_a_chain():
    code, operands = products("dg2", "r10 null {Atomic}", "r10 r10")
    assert run(code.replace("\n", "\n nop\n"), "dg2", **operands)(10, "i4") == [128] * 8


@pytest.mark.parametrize("before", [253, 254, 255])
def test_a_chain_outlasts_a_block_of_translated_code(before):
    code, operands = products("dg2", "r10 null {Atomic}", "r10 r10")
    assert run("nop\n" * before + code, "dg2", **operands)(10, "i4") == [164] * 8


def test_a_forwarded_result_is_the_next_members_sum():
    """iga64 takes {Fwd} only for Xe3p, where it is bit 33."""
    code, operands = products("bmg", "r10 r10 {Atomic}", "r10 r10 {Atomic}", "r10 r10")
    binary = bytearray(assemble(code, "bmg"))
    for member in range(2):
        binary[16 * member + 33 // 8] |= 1 << 33 % 8
    assert run(bytes(binary), "bmg", **operands)(10, "i4", 128) == [292] * 128


@pytest.mark.parametrize("target, control, kept", [
    ("pvc", 0, True), ("bmg", 0x4C0, False), ("bmg", 1 << 30, True)])
@pytest.mark.parametrize("tiny, huge", [("r20", "r30"), ("r30", "r20")])
def test_xe2_keeps_denormal_factors_only_if_cr0_says_so(target, control, kept, tiny, huge):
    def bfloats(value):
        return (np.full(256, value, "f4").view("u4") >> 16).astype("u2")

    r = run(f"""(W) or (1) cr0.0:ud cr0.0:ud {control}:ud
                dpas.8x1 (16) r10:f null:f r20:bf r30:bf""", target,
            **{tiny: bfloats(2.0**-130), huge: bfloats(2.0**126)})
    assert r(10, "f4", 16) == [float(kept)] * 16
