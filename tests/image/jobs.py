"""Short ways to write a job with images."""

import struct

from support import wire


def image(name, form, data, kind="image2d", **sizes):
    shape = {"kind": kind, "order": form.order, "channel": form.channel, **sizes}
    return {"name": name, "image": shape, "data": wire.inline(data)}


def vectors(name, code, rows):
    data = b"".join(struct.pack(f"<{len(row)}{code}", *row) for row in rows)
    return {"name": name, "data": wire.inline(data)}


def colors(code, data):
    return [list(color) for color in struct.iter_unpack(f"<4{code}", data)]


def run(connection, zebin, kernel, size, arguments, read, local=None):
    """An argument that has a name is a buffer. Returns the contents of those named in `read`."""
    dispatch = {
        "kernel": kernel, "global": size, "local": local,
        "args": [{"buffer": each["name"]} if "name" in each else each for each in arguments],
    }
    result = connection.run({
        "zebin": wire.inline(zebin), "dispatches": [dispatch], "read": read,
        "buffers": [each for each in arguments if "name" in each],
    })
    return [bytes(result["buffers"][name]) for name in read]
