"""A record for each type of argument, after the 128 bytes of strings that lie at address 4096."""

import struct

RECORDS = [
    ("%+08d %-4hhx %%\n", "IiIi", 3, -5, 1, 200),
    ("%#lo %p %c", "IqIQIi", 6, -1, 7, 4096, 2, 65),
    ("%10.3f %A %n", "IfIdIQ", 4, 1.5, 8, 1e300, 7, 0),
    ("%-*.*s|", "IiIiIQ", 3, 9, 3, 2, 5, 4096),
    ("%v4hhu %v2hd", "II4B12xII2h4x", 9, 4, 1, 2, 3, 4, 10, 2, -1, 1),
    ("%v2hlx %v2ld", "II2iII2q", 11, 2, 1, 2, 12, 2, 3, 4),
    ("%v3hlg %v2le", "II3fII2d", 13, 3, 1, 2, 3, 14, 2, 0.5, 1e-300),
]


def seeds():
    for text, layout, *values in RECORDS:
        text, arguments = text.encode(), struct.pack("<" + layout, *values)
        stored = struct.pack("<Q", 4096) + arguments
        inline = struct.pack("<Q", 1 << 63 | 32) + text.ljust(32, b"\0") + arguments
        yield text.ljust(128, b"\0") + struct.pack("<I", 4 + len(stored + inline)) + stored + inline
