#!/usr/bin/python3
"""Time workloads.cl on the software GPU, on PoCL and on Oclgrind, and compare their results.

A time is of the kernel alone, as its caller sees it: the best of several runs, and of one on
Oclgrind. Needs ocloc, oclgrind, pocl-opencl-icd and python3-pyopencl.
"""

import argparse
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
REPEATS = 3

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


def run_workload(connection: Any, program: int, work: Workload) -> Outcome:
    names = [f"{work.name}{index}" for index in range(len(work.buffers))]
    for name, array in zip(names, work.buffers):
        buffer = {"name": name, "data": wire.inline(array.tobytes())}
        connection.call("CreateBuffer", {"buffer": buffer})
    args = [{"buffer": name} for name in names] + [wire.inline(v.tobytes()) for v in work.values]
    run: dict[str, Any] = {"program": program, "dispatches": [
        {"kernel": work.name, "global": work.global_size, "local": work.local_size, "args": args}]}
    result = connection.run(run | {"read": names[-1:]})["buffers"][names[-1]]
    launch = functools.partial(connection.run, run)
    return Outcome(min(timed(launch) for _ in range(REPEATS)), bytes(result))


def on_zebind(zebin: bytes, threads: int, expected: list[Outcome]) -> list[float]:
    """0 threads is the daemon's default: one for each processor, as PoCL takes."""
    with tempfile.NamedTemporaryFile("w") as config:
        print(f"soft_threads: {threads}", file=config, flush=True)
        with daemon.started("--config", config.name) as server, server.connect() as connection:
            program = connection.call("Load", {"zebin": wire.inline(zebin)})["program"]
            outcomes = [run_workload(connection, program, work) for work in workloads()]
    for work, ours, theirs in zip(workloads(), outcomes, expected):
        if ours.result != theirs.result:
            sys.exit(f"{work.name}: the result differs from PoCL's")
    return [outcome.seconds for outcome in outcomes]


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
        zebin = compile_for(target)
        ours, one, two = (on_zebind(zebin, threads, expected) for threads in (0, 1, 2))
        columns |= {target: ours, f"{target}, 1 thread": one}
        ratios[target] = {"times_faster_than_oclgrind": mean_ratio(oclgrind, ours),
                          "times_slower_than_pocl": mean_ratio(ours, pocl),
                          "two_threads_over_one": mean_ratio(one, two)}
    print_table(columns)
    print(json.dumps(ratios))


if __name__ == "__main__":
    main()
