"""Pieces of the conformance kernels, and short ones whole, behind the header that eu.c reads."""

import random
import struct

from support import kernels

# In the order of eu.c's targets.
BUILDS = "bdw-22 skl-22 icllp-22 tgllp-22 dg2-26 pvc-26 bmg-26 ptl-26 cri-26".split()
COMPACTED = 1 << 29
RUN_LENGTH = 12
SHORT_KERNEL = 120
IN_CONVOY = 2


def code_sections(zebin):
    table, = struct.unpack_from("<Q", zebin, 40)
    count, names = struct.unpack_from("<HH", zebin, 60)
    headers = [struct.unpack_from("<IIQQQQ", zebin, table + 64 * i) for i in range(count)]
    for name, _, _, _, offset, size in headers:
        if zebin.startswith(b".text", headers[names][4] + name):
            yield zebin[offset:offset + size]


def instructions(code):
    while any(code[:8]):
        size = 8 if int.from_bytes(code[:4], "little") & COMPACTED else 16
        yield bytes(code[:size])
        code = code[size:]


def seeds():
    chance = random.Random(1)
    for (build, _), zebin in sorted(kernels.stored().items()):
        for code in code_sections(zebin) if build in BUILDS else ():
            found = list(instructions(memoryview(code)))
            for start in chance.sample(range(len(found)), min(len(found), 2)):
                header = struct.pack("<BBBBI", BUILDS.index(build), chance.randrange(3), 3,
                                     chance.randrange(2), chance.choice([0xFFFFFFFF, 0x5A3F]))
                yield header + b"".join(found[start:start + RUN_LENGTH])
            if len(found) <= SHORT_KERNEL:
                flags = IN_CONVOY | chance.randrange(256)
                yield struct.pack("<BBBBI", BUILDS.index(build), chance.randrange(1, 4), 3, flags,
                                  0xFFFFFFFF) + b"".join(found)
