"""Read and replace the sections of a zebin."""

import struct

HEADER = struct.Struct("<IIQQQQIIQQ")
NAME, OFFSET, SIZE = 0, 4, 5


def locate(zebin, name):
    """Where a section's header is, and its fields."""
    (table,) = struct.unpack_from("<Q", zebin, 40)
    count, names = struct.unpack_from("<HH", zebin, 60)
    places = [table + index * HEADER.size for index in range(count)]
    strings = HEADER.unpack_from(zebin, places[names])[OFFSET]
    for place in places:
        header = list(HEADER.unpack_from(zebin, place))
        if zebin.startswith(name.encode() + b"\0", strings + header[NAME]):
            return place, header
    raise KeyError(name)


def metadata(zebin):
    _, header = locate(zebin, ".ze_info")
    return zebin[header[OFFSET]:][:header[SIZE]].decode()


def with_metadata(zebin, text):
    place, header = locate(zebin, ".ze_info")
    header[OFFSET], header[SIZE] = len(zebin), len(text.encode())
    edited = bytearray(zebin + text.encode())
    HEADER.pack_into(edited, place, *header)
    return bytes(edited)
