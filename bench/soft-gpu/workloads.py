# SPDX-License-Identifier: MIT
"""The sizes and inputs of the kernels in workloads.cl."""

import pathlib
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

SOURCE = pathlib.Path(__file__).with_suffix(".cl")


class Workload(NamedTuple):
    name: str
    global_size: list[int]
    local_size: list[int]
    buffers: list[npt.NDArray[Any]]  # the last is the result; one with three axes is an RGBA image
    values: list[np.generic] = []
    tolerance: float = 0  # as a part of the largest result


def workloads() -> list[Workload]:
    random = np.random.default_rng(1)

    def whole(count: int) -> npt.NDArray[np.float32]:
        """Small whole numbers, so that sums are exact in any order."""
        return random.integers(-8, 8, count).astype(np.float32)

    def floats(count: int) -> npt.NDArray[np.float32]:
        return random.normal(0, 2, count).astype(np.float32)

    def words(count: int, limit: int = 1 << 32) -> npt.NDArray[np.uint32]:
        return random.integers(0, limit, count, dtype=np.uint32)

    def octets(*shape: int) -> npt.NDArray[np.uint8]:
        return random.integers(0, 256, shape, dtype=np.uint8)

    rows = 1 << 16
    starts = np.cumsum([0, *(4 + words(rows, 24))], dtype=np.uint32)
    entries = int(starts[-1])
    return [
        Workload("saxpy", [1 << 20], [256], [whole(1 << 20), whole(1 << 20)], [np.float32(2)]),
        Workload("matmul", [128, 128], [16, 16], [whole(1 << 14) for _ in "abc"], [np.int32(128)]),
        Workload("collatz", [1 << 15], [256], [words(1 << 15)]),
        Workload("mix_bits", [1 << 16], [256], [words(1 << 16)]),
        Workload("histogram", [1 << 19], [256], [words(1 << 19), np.zeros(256, np.uint32)]),
        Workload("tiled_gemm", [96, 96], [16, 8], [whole(384 * 384) for _ in "abc"],
                 [np.int32(384)]),
        Workload("sparse", [rows], [64],
                 [starts, words(entries, rows), whole(entries), whole(rows), whole(rows)]),
        Workload("hash64", [1 << 17], [256], [words(1 << 18)]),
        Workload("softmax", [1024 * 64], [64], [floats(1 << 19), floats(1 << 19)],
                 [np.uint32(512)], 1e-5),
        Workload("convolve", [512, 512], [32, 8], [whole(1 << 18), whole(25), whole(1 << 18)]),
        Workload("nbody", [2048], [64], [floats(4 * 2048), floats(4 * 2048)], tolerance=1e-4),
        Workload("functions", [1 << 17], [256], [floats(1 << 17), floats(1 << 17)], tolerance=1e-5),
        Workload("sobel", [1024, 1024], [32, 8], [octets(1 << 20), octets(1 << 20)]),
        Workload("blend", [1 << 20], [256], [octets(1 << 22), octets(1 << 22)]),
        Workload("resize", [512, 512], [16, 16], [octets(384, 384, 4), floats(1 << 20)],
                 tolerance=1e-5),
        Workload("byte_gemm", [256, 32], [16, 4],
                 [octets(1 << 16), octets(1 << 16), words(1 << 16)], [np.int32(256)]),
    ]
