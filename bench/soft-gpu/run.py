#!/usr/bin/python3
"""Time workloads.cl on the software GPU, on PoCL and on Oclgrind, and compare their results.

A time is of the kernel alone, as its caller sees it: the best of several runs, and of one on
Oclgrind. The gain from a second thread is the median of runs made side by side.
Needs ocloc, oclgrind, pocl-opencl-icd and python3-pyopencl.
"""

import argparse
import contextlib
import functools
import importlib
import json
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

HERE = pathlib.Path(__file__).resolve().parent
SOURCE = HERE / "workloads.cl"
REPEATS = 20

sys.dont_write_bytecode = True
sys.path.insert(0, str(HERE.parents[1] / "tests"))
daemon, wire = (importlib.import_module(f"support.{name}") for name in ("daemon", "wire"))


class Workload(NamedTuple):
    name: str
    global_size: list[int]
    local_size: list[int]
    buffers: list[npt.NDArray[Any]]  # the last is the result
    values: list[np.generic]


class Outcome(NamedTuple):
    seconds: float
    result: bytes


def workloads() -> list[Workload]:
    random = np.random.default_rng(1)

    def floats(count: int) -> npt.NDArray[np.float32]:
        """Small whole numbers, so that sums are exact in any order."""
        return random.integers(-8, 8, count).astype(np.float32)

    def words(count: int) -> npt.NDArray[np.uint32]:
        return random.integers(0, 1 << 32, count, dtype=np.uint32)

    return [
        Workload("saxpy", [1 << 20], [256], [floats(1 << 20), floats(1 << 20)], [np.float32(2)]),
        Workload("matmul", [128, 128], [16, 16], [floats(1 << 14) for _ in "abc"], [np.int32(128)]),
        Workload("collatz", [1 << 15], [256], [words(1 << 15)], []),
        Workload("mix_bits", [1 << 16], [256], [words(1 << 16)], []),
        Workload("histogram", [1 << 19], [256], [words(1 << 19), np.zeros(256, np.uint32)], []),
    ]


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def on_opencl(platform_name: str, repeats: int) -> Iterator[Outcome]:
    cl = importlib.import_module("pyopencl")
    platform = next(p for p in cl.get_platforms() if p.name == platform_name)
    queue = cl.CommandQueue(cl.Context(platform.get_devices()[:1]))
    program = cl.Program(queue.context, SOURCE.read_text()).build(cache_dir=False)
    for work in workloads():
        kernel = cl.Kernel(program, work.name)
        buffers = [cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)
                   for array in work.buffers]

        def launch() -> None:
            kernel(queue, work.global_size, work.local_size, *buffers, *work.values).wait()

        first = timed(launch)
        cl.enqueue_copy(queue, work.buffers[-1], buffers[-1])
        yield Outcome(min([first] + [timed(launch) for _ in range(repeats)]),
                      work.buffers[-1].tobytes())


def compile_for(target: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["ocloc", "compile", "-q", "-file", str(SOURCE), "-device", target,
                        "--format", "zebin", "-output", "k", "-output_no_suffix"],
                       cwd=folder, check=True)
        return pathlib.Path(folder, "k").read_bytes()


def describe(connection: Any, program: int, work: Workload) -> dict[str, Any]:
    """Make its buffers, and return the parameters of its Run."""
    names = [f"{work.name}{index}" for index in range(len(work.buffers))]
    for name, array in zip(names, work.buffers):
        buffer = {"name": name, "data": wire.inline(array.tobytes())}
        connection.call("CreateBuffer", {"buffer": buffer})
    args = [{"buffer": name} for name in names] + [wire.inline(v.tobytes()) for v in work.values]
    return {"program": program, "dispatches": [
        {"kernel": work.name, "global": work.global_size, "local": work.local_size, "args": args}]}


def set_up(connection: Any, program: int, work: Workload, expected: bytes) -> Callable[[], object]:
    """Check the result once, and return what launches the kernel again."""
    run = describe(connection, program, work)
    result = f"{work.name}{len(work.buffers) - 1}"
    if connection.run(run | {"read": [result]})["buffers"][result] != expected:
        sys.exit(f"{work.name}: the result differs from PoCL's")
    return functools.partial(connection.run, run)


def on_zebind(zebin: bytes, thread_counts: list[int], expected: list[Outcome]) -> npt.NDArray[Any]:
    """Seconds, by workload, round and daemon.

    The daemons take turns, so that a slow spell of the machine falls on all of them.
    """
    launches = []
    with contextlib.ExitStack() as stack:
        for threads in thread_counts:
            server = stack.enter_context(daemon.started("--soft-threads", str(threads)))
            connection = stack.enter_context(server.connect())
            program = connection.call("Load", {"zebin": wire.inline(zebin)})["program"]
            launches.append([set_up(connection, program, work, outcome.result)
                             for work, outcome in zip(workloads(), expected)])
        seconds = [[[timed(launch) for launch in turns] for _ in range(REPEATS)]
                   for turns in zip(*launches)]
    return np.array(seconds)


def mean_ratio(slow: list[float], fast: list[float]) -> float:
    return round(statistics.geometric_mean(a / b for a, b in zip(slow, fast)), 2)


def print_table(columns: dict[str, list[float]]) -> None:
    print(f"{'ms':<10}" + "".join(f"{title:>18}" for title in columns))
    for row, work in enumerate(workloads()):
        print(f"{work.name:<10}" + "".join(f"{c[row] * 1e3:>18.2f}" for c in columns.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=["tgllp", "dg2"], metavar="TARGET")
    parser.add_argument("--under-oclgrind", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.under_oclgrind:
        print(json.dumps([outcome.seconds for outcome in on_opencl("Oclgrind", 0)]))
        return

    oclgrind = json.loads(
        subprocess.check_output(["oclgrind", sys.executable, __file__, "--under-oclgrind"]))
    expected = list(on_opencl("Portable Computing Language", REPEATS))
    pocl = [outcome.seconds for outcome in expected]
    columns, ratios = {"PoCL": pocl, "Oclgrind": oclgrind}, {}
    for target in options.targets:
        # 0 threads is the daemon's default: one for each processor, as PoCL takes.
        seconds = on_zebind(compile_for(target), [0, 1, 2], expected)
        ours, one, two = seconds.min(axis=1).T.tolist()
        gains = np.median(seconds[..., 1] / seconds[..., 2], axis=1)
        columns |= {target: ours, f"{target}, 1 thread": one}
        ratios[target] = {"times_faster_than_oclgrind": mean_ratio(oclgrind, ours),
                          "times_slower_than_pocl": mean_ratio(ours, pocl),
                          "two_threads_over_one": round(statistics.geometric_mean(gains), 2),
                          "two_threads_over_one_by_best_times": mean_ratio(one, two)}
    print_table(columns)
    print(json.dumps(ratios))


if __name__ == "__main__":
    main()
