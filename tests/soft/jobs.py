"""One kernel, run on NumPy arrays."""

import pathlib

import numpy as np

from support import calls, kernels, wire

FOLDER = pathlib.Path(__file__).parent


def compiled(name, build):
    return kernels.compile_source((FOLDER / name).read_text(), build, "-cl-std=CL2.0")


def run(connection, zebin, kernel, size, local, *args):
    """An array is a buffer. Returns each of them as the kernel has left it."""
    arrays = {f"a{i}": arg for i, arg in enumerate(args) if isinstance(arg, np.ndarray)}
    args = [f"a{i}" if f"a{i}" in arrays else arg for i, arg in enumerate(args)]
    buffers = connection.run({
        "zebin": wire.inline(zebin),
        "buffers": [{"name": name, "data": wire.inline(a.tobytes())} for name, a in arrays.items()],
        "dispatches": [calls.dispatch(kernel, *args, size=size, local=[local])],
        "read": list(arrays),
    })["buffers"]
    return [np.frombuffer(buffers[name], a.dtype).reshape(a.shape) for name, a in arrays.items()]


def fault(*job):
    name, parameters = calls.failure(run, *job)
    assert name == "Fault", parameters
    return parameters["message"]


def zeros(count, dtype="u4"):
    return np.zeros(count, dtype)
