# SPDX-License-Identifier: MIT
"""io.zebind.compiler by hand, and what else the tests of compiling share."""

import contextlib
import os
import socket

from support import calls, kernels, paths, wire

HEADERS_JOB = paths.ROOT / "tests/compiler/headers"
LIBRARIES = "usr/lib/x86_64-linux-gnu"

KERNEL = b"kernel void answer(global uint *out) { *out = 42; }\n"
CRASHING = b"#pragma clang __debug crash\n"
# Clang's own optimiser has made a loop of this recursion.
ENDLESS = b"#pragma clang __debug overflow_stack\n"
HUNGRY = b"#define TWICE(x) x x\n" + b"TWICE(" * 40 + b";" + b")" * 40 + b"\n"


def entry(root, program, products=":"):
    return (f"  - {{products: '{products}', ocloc: {program}"
            + (f", libraries: {root}/{LIBRARIES}}}\n" if root else "}\n"))


def current_ocloc():
    kernels.require_intel_current()
    return max((paths.INTEL_CURRENT_ROOT / "usr/bin").glob("ocloc-*"))


def both_versions():
    """A configuration with Intel's current ocloc for Meteor Lake on, and 22.43 for the rest."""
    return ("compilers:\n" + entry(paths.INTEL_CURRENT_ROOT, current_ocloc(), "mtl:")
            + entry(paths.INTEL_22_ROOT, f"{paths.INTEL_22_ROOT or ''}/usr/bin/ocloc"))


def sandboxed(zebinctl, sockets, *words):
    """In the folder of HEADERS_JOB, with no other program, no devices and a read-only home."""
    return ["bwrap", "--unshare-all", "--die-with-parent", "--clearenv",
            "--ro-bind", f"/{LIBRARIES}", f"/{LIBRARIES}", "--ro-bind", "/usr/lib64", "/lib64",
            "--symlink", "usr/lib", "/lib", "--ro-bind", str(zebinctl), "/zebinctl",
            "--ro-bind", str(sockets), "/run/zebind", "--ro-bind", str(HEADERS_JOB), "/home",
            "--setenv", "HOME", "/home", "--chdir", "/home", "--remount-ro", "/",
            "/zebinctl", *words]


class Job(wire.Connection):
    """One compiler. It is given `files`, a map from paths to bytes, and notes what it wanted."""

    def __init__(self, client, device="tgllp", files=None):
        self.socket, theirs = socket.socketpair()
        self.socket.settimeout(120)
        self.pending, self.wanted, self.files = bytearray(), [], files or {}
        self.output = calls.memfd()
        with theirs:
            client.call("OpenCompiler", {"device": device, "fd": 0}, [theirs.fileno()])

    def __exit__(self, *_):
        self.socket.close()
        self.output.close()

    def start(self, code, **fields):
        with calls.memfd(code) as file:
            self.send("io.zebind.compiler.Compile", {"output": 0, "code": 1, **fields},
                      fds=[self.output.fileno(), file.fileno()])
        return self

    def finish(self):
        """Returns the result and the log."""
        while "wanted" in (reply := self.receive()["parameters"]):
            self.wanted.append(reply["wanted"])
            with contextlib.ExitStack() as stack:
                text = self.files.get(os.path.normpath(reply["wanted"]))
                fds = [] if text is None else [stack.enter_context(calls.memfd(text)).fileno()]
                answer = {"file": 0} if fds else {"directory": not reply["wanted"].endswith(".h")}
                self.send("io.zebind.compiler.Provide", answer, fds=fds)
        return os.pread(self.output.fileno(), reply["built"]["size"], 0), reply["built"]["log"]


def build(client, code, device="tgllp", files=None, **fields):
    with Job(client, device, files) as job:
        return job.start(code, **fields).finish()[0]


def answer_of(client, zebin):
    """What the kernel "answer" writes."""
    result = client.run({"zebin": wire.inline(zebin), "buffers": [{"name": "out", "size": 4}],
                         "dispatches": [calls.dispatch("answer", "out")], "read": ["out"]})
    return int.from_bytes(result["buffers"]["out"], "little")
