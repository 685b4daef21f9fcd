# SPDX-License-Identifier: MIT
"""Time one real program on the first OpenCL device, and print the seconds.

The time is the best of a few runs, after one that compiles its kernels.
"""

import importlib
import os
import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np

REPEATS = 3

Job = Callable[[], object]


def ffmpeg() -> Job:
    """The whole process, which sharpens and denoises ten frames of 640 by 360."""
    graph = "format=yuv420p,hwupload,unsharp_opencl=5:5:1.5,nlmeans_opencl=s=4:p=3:r=5,hwdownload"
    return lambda: subprocess.run(
        ["ffmpeg", "-nostdin", "-v", "error", "-init_hw_device", "opencl=gpu:0.0",
         "-filter_hw_device", "gpu", "-f", "lavfi", "-i", "testsrc2=size=640x360", "-frames", "10",
         "-vf", f"{graph},format=yuv420p", "-f", "null", "-"], check=True)


def opencv() -> Job:
    """A chain of filters on a picture of 1920 by 1080."""
    os.environ |= {"OPENCV_OPENCL_DEVICE": ":GPU|CPU:0", "OPENCV_OPENCL_RAISE_ERROR": "1"}
    cv2 = importlib.import_module("cv2")
    if not cv2.ocl.useOpenCL():
        sys.exit("OpenCV has no OpenCL device")
    colour = cv2.UMat(np.random.default_rng(1).integers(0, 256, (1080, 1920, 3), np.uint8))

    def job() -> object:
        grey = cv2.equalizeHist(cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY))
        smooth = cv2.GaussianBlur(cv2.medianBlur(grey, 3), (5, 5), 1.2)
        return cv2.resize(cv2.Sobel(smooth, cv2.CV_32F, 1, 0), (1280, 720)).get()
    return job


def pyopencl() -> Job:
    """Its own random numbers, array arithmetic, reduction and scan, on a million elements."""
    cl, array, clmath, clrandom = (importlib.import_module(f"pyopencl{name}")
                                   for name in ("", ".array", ".clmath", ".clrandom"))
    queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
    generator = clrandom.PhiloxGenerator(queue.context, seed=1)

    def job() -> object:
        x = generator.normal(queue, 1 << 20, np.float32)
        return array.cumsum(clmath.exp(-x * x)).get(), array.dot(x, x).get()
    return job


ALL = {make.__name__: make for make in (ffmpeg, opencv, pyopencl)}


def timed(job: Job) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


if __name__ == "__main__":
    chosen = ALL[sys.argv[1]]()
    chosen()
    print(min(timed(chosen) for _ in range(REPEATS)))
