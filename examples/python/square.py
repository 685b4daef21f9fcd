#!/usr/bin/env python3
"""Square four floats through zebind, with the standard library alone.

usage: square.py ZEBIN
"""

import base64
import json
import os
import socket
import struct
import sys
from collections.abc import Iterator
from typing import Any


def call(connection: socket.socket, method: str, parameters: dict[str, Any],
         fds: list[int]) -> Iterator[dict[str, Any]]:
    """Send one Varlink call, and yield its replies as they come."""
    message = json.dumps({"method": method, "parameters": parameters, "more": True}).encode()
    sent = socket.send_fds(connection, [message], fds)
    connection.sendall(message[sent:] + b"\0")
    pending = b""
    while True:
        while b"\0" not in pending:
            if not (received := connection.recv(1 << 20)):
                sys.exit("the daemon closed the connection")
            pending += received
        text, _, pending = pending.partition(b"\0")
        reply = json.loads(text)
        if "error" in reply:
            sys.exit(f"{reply['error']}: {reply.get('parameters')}")
        yield reply.get("parameters", {})
        if not reply.get("continues"):
            return


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    values = base64.b64encode(struct.pack("<4f", 1, 2, 3, 4.5)).decode()
    arguments = [{"buffer": "in"}, {"buffer": "out"}, {"integer": 4}]
    job = {
        "zebin": {"fd": 0},
        "buffers": [{"name": "in", "data": {"base64": values}}, {"name": "out", "size": 16}],
        "dispatches": [{"kernel": "square", "global": [4], "args": arguments}],
        "read": ["out"],
    }
    out = b""
    with open(sys.argv[1], "rb") as zebin, socket.socket(socket.AF_UNIX) as connection:
        connection.connect(os.environ.get("ZEBIND_SOCKET") or "/run/zebind/io.zebind")
        for reply in call(connection, "io.zebind.Run", job, [zebin.fileno()]):
            out += b"".join(base64.b64decode(chunk["base64"]) for chunk in reply.get("chunks", []))
    print(*struct.unpack("<4f", out), "on", reply["summary"]["device"])


if __name__ == "__main__":
    main()
