# SPDX-License-Identifier: MIT
"""Time the workloads on the OpenCL platforms that the environment has, and print that as JSON.

A time is of the kernel alone, as its caller sees it, and the best of several. The platforms take
turns, so that a slow spell of the machine falls on all of them. Their results must agree.
"""

import argparse
import importlib
import json
import sys
import time
from typing import Any

import numpy as np
import numpy.typing as npt

from workloads import SOURCE, Workload, workloads

cl = importlib.import_module("pyopencl")


class Platform:
    def __init__(self, platform: Any) -> None:
        self.name = platform.name
        self.queue = cl.CommandQueue(cl.Context(platform.get_devices()[:1]))
        self.program = cl.Program(self.queue.context, SOURCE.read_text()).build(cache_dir=False)

    def copy_of(self, array: npt.NDArray[Any]) -> Any:
        if array.ndim == 3:
            return cl.image_from_array(self.queue.context, array, 4, norm_int=True)
        return cl.Buffer(self.queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)


class Launch:
    def __init__(self, platform: Platform, work: Workload) -> None:
        self.queue, self.work = platform.queue, work
        self.buffers = [platform.copy_of(array) for array in work.buffers]
        self.kernel = cl.Kernel(platform.program, work.name)
        self.kernel.set_args(*self.buffers, *work.values)
        self.seconds = [self.run()]
        self.result = np.empty_like(work.buffers[-1])
        cl.enqueue_copy(self.queue, self.result, self.buffers[-1])

    def run(self) -> float:
        start = time.perf_counter()
        cl.enqueue_nd_range_kernel(self.queue, self.kernel, self.work.global_size,
                                   self.work.local_size).wait()
        return time.perf_counter() - start


def best_times(platforms: list[Platform], work: Workload, repeats: int) -> dict[str, float]:
    launches = [Launch(platform, work) for platform in platforms]
    expected = launches[0].result
    for launch in launches[1:]:
        if not np.allclose(launch.result, expected, 0, work.tolerance * np.abs(expected).max()):
            sys.exit(f"{work.name}: the platforms' results differ")
    for _ in range(repeats):
        for launch in launches:
            launch.seconds.append(launch.run())
    return {platform.name: min(launch.seconds) for platform, launch in zip(platforms, launches)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="KERNEL")
    parser.add_argument("--repeats", type=int, default=10)
    options = parser.parse_args()
    platforms = [Platform(platform) for platform in cl.get_platforms()]
    print(json.dumps({work.name: best_times(platforms, work, options.repeats)
                      for work in workloads() if work.name in (options.names or [work.name])}))


if __name__ == "__main__":
    main()
