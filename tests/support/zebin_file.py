"""Read and replace the sections of a zebin."""

import re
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


def section(zebin, name):
    _, header = locate(zebin, name)
    return zebin[header[OFFSET]:][:header[SIZE]]


def metadata(zebin):
    return section(zebin, ".ze_info").decode()


def with_section(zebin, name, data):
    place, header = locate(zebin, name)
    header[OFFSET], header[SIZE] = len(zebin), len(data)
    edited = bytearray(zebin + data)
    HEADER.pack_into(edited, place, *header)
    return bytes(edited)


def with_metadata(zebin, text):
    return with_section(zebin, ".ze_info", text.encode())


def with_kernel_renamed(zebin, old, new):
    """For names that are longer than SPIR-V, and so ocloc, can carry."""
    text = re.sub(rf"(- name: +){old}\n", rf"\g<1>{new}\n", metadata(zebin))
    zebin = bytearray(with_metadata(zebin, text))
    names = section(zebin, ".strtab")
    struct.pack_into("<I", zebin, locate(zebin, f".text.{old}")[0], len(names))
    return with_section(zebin, ".strtab", names + f".text.{new}\0".encode())
