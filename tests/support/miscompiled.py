"""Conformance cases that Intel's compiler gets wrong.

No GPU can give the source's values for these, so the tests expect, exactly, what the machine code
computes. docs/compiler-faults.md has the evidence.
"""

import base64

import numpy as np

from support import wire

LONG = np.iinfo(np.int64)


def untagged_private_pointer(inputs, out):
    """to_global() answers for to_private(), so 1 is added, not 4, to what counts five times."""
    out[0, inputs[0] % 3 == 2] -= 5 * (4 - 1)


def merged_divisions(inputs, out):
    """Rows 5 and 6, the unsigned quotient and remainder, are copies of the signed ones."""
    out[5:7] = out[3:5]


def merged_high_products(inputs, out):
    """Row 12, the unsigned mul_hi, is worked out as the signed one before it."""
    out[12] = out[11]


def mad_sat_of_a_zero_product(inputs, out):
    x, y = inputs[:2]
    out[25, ((x == 0) | (y == 0)) & ((x < 0) != (y < 0))] = LONG.min


def add_sat_that_wraps_to_zero(inputs, out):
    x, y = inputs[:2]
    out[13, (x == LONG.min) & (y == LONG.min)] = LONG.max


# Case, the type of its buffers, the builds or their common ending, and what the code does instead.
FAULTS = [
    ("generic_pointers", "<u4", "skl-22 icllp-22 tgllp-22 dg2-22 pvc-22", untagged_private_pointer),
    ("int32", "<i4", "dg2-22 dg2-26 mtl-26 lnl-26 bmg-26 ptl-26 nvl-p-26 cri-26",
     merged_divisions),
    ("int64", "<i8", "nvl-p-26 cri-26", merged_high_products),
    ("int64", "<i8", "-22 -26", mad_sat_of_a_zero_product),
    ("int64", "<i8", "-22", add_sat_that_wraps_to_zero),
]


def amend(name, build, content):
    for case, dtype, builds, fault in FAULTS:
        if case == name and build.endswith(tuple(builds.split())):
            def array(part):
                return np.frombuffer(base64.b64decode(part["base64"]), dtype).copy()

            inputs = [array(b["data"]) for b in content["run"]["buffers"] if "data" in b]
            out = array(content["expect"]["out"])
            row = len(inputs[0])
            fault(inputs, out[:len(out) // row * row].reshape(-1, row))
            content["expect"]["out"].update(wire.inline(out.tobytes()))
