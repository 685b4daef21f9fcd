"""Checked runs of kernels that take `in`, which holds 0 to 127, and `out`."""

import pathlib
import re

from support import calls, kernels, wire

FOLDER = pathlib.Path(__file__).parent
BUILDS = ["tgllp-26", "dg2-26", "bmg-26", "nvl-p-26"]
BUFFERS = [{"name": "in", "data": wire.inline(calls.words(*range(128)))},
           {"name": "out", "size": 512}]


def compiled(name, build):
    """Compiler 22 makes no line table."""
    options = "-cl-std=CL2.0 -cl-kernel-arg-info" + (" -g" if build.endswith("26") else "")
    return kernels.compile_source((FOLDER / name).read_text(), build, options)


def marks(name):
    """{kernel: {(kind, line)}}, from the comments at the ends of lines."""
    found = {}
    for number, line in enumerate((FOLDER / name).read_text().splitlines(), 1):
        if kernel := re.match(r"kernel void (\w+)", line):
            marked = found[kernel[1]] = set()
        elif mark := re.search(r"\S +// ([a-z-]+)$", line):
            marked.add((mark[1], number))
    return found


def load(connection, name, build):
    return connection.call("Load", {"zebin": wire.inline(compiled(name, build))})["program"]


def run(connection, program, kernel, *args, buffers=BUFFERS, size=128, local=64, **fields):
    """The replies, or else the Fault's parameters."""
    dispatch = calls.dispatch(kernel, *(args or ["in", "out"]), size=size,
                              local=local if isinstance(local, list) else [local])
    try:
        return connection.run({"program": program, "buffers": buffers, "dispatches": [dispatch],
                               **fields})
    except wire.CallError as error:
        if not error.name.endswith(".Fault"):
            raise
        return error.parameters


def findings(*job, **fields):
    return run(*job, check=True, **fields)["findings"]


def line_of(text):
    """In kernels.cl."""
    source = (FOLDER / "kernels.cl").read_text()
    return source[:source.index(text)].count("\n") + 1
