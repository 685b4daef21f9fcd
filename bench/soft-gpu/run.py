#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Time the software GPU beside PoCL, both through OpenCL: on kernels, and in real programs."""

import argparse
import contextlib
import importlib
import json
import os
import pathlib
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator

import applications

compiler, daemon, paths = (importlib.import_module(f"support.{name}")
                           for name in ("compiler", "daemon", "paths"))

KERNELS = pathlib.Path(__file__).with_name("kernels.py")
DRIVER = paths.BUILD / "client/opencl/libzebind-opencl.so.1"
POCL_ICD = "/etc/OpenCL/vendors/pocl.icd"
OURS, POCL = "zebind for Intel GPUs", "Portable Computing Language"
# The daemon asks the C library what the processor has.
WITHOUT_AVX512 = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512F"}

Environment = dict[str, str]


@contextlib.contextmanager
def platforms(target: str, threads: int, avx2: bool) -> Iterator[Environment]:
    """An environment that has PoCL, and zebind with a daemon of its own."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(POCL_ICD, folder)
        pathlib.Path(folder, "zebind.icd").write_text(f"{DRIVER}\n")
        config = pathlib.Path(folder, "zebind.yaml")
        config.write_text(compiler.both_versions())
        with daemon.started("--config", str(config), "--soft-threads", str(threads),
                            env=WITHOUT_AVX512 if avx2 else {}) as server:
            yield {**os.environ, "OCL_ICD_VENDORS": folder, "ZEBIND_SOCKET": server.socket,
                   "ZEBIND_DEVICE": target,
                   **({"POCL_MAX_PTHREAD_COUNT": str(threads)} if threads else {})}


def time_kernels(env: Environment, arguments: list[str]) -> dict[str, tuple[float, float]]:
    times = json.loads(subprocess.check_output([sys.executable, KERNELS, *arguments], env=env))
    return {name: (seconds[OURS], seconds[POCL]) for name, seconds in times.items()}


def time_applications(env: Environment) -> dict[str, tuple[float, float]]:
    def seconds(name: str, icd: str) -> float:
        return float(subprocess.check_output([sys.executable, applications.__file__, name],
                                             env={**env, "OCL_ICD_VENDORS": icd}))

    return {name: (seconds(name, str(DRIVER)), seconds(name, POCL_ICD))
            for name in applications.ALL}


def print_table(title: str, times: dict[str, tuple[float, float]]) -> None:
    print(f"{title:16}{'zebind, ms':>12}{'PoCL, ms':>12}{'ratio':>8}")
    for name, (ours, pocl) in times.items():
        print(f"  {name:14}{ours * 1e3:12.2f}{pocl * 1e3:12.2f}{ours / pocl:8.2f}")
    mean = statistics.geometric_mean(ours / pocl for ours, pocl in times.values())
    print(f"  {'geometric mean':38}{mean:8.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=["tgllp", "bmg"], metavar="TARGET")
    parser.add_argument("--kernel", action="append", default=[], help="by default, each")
    parser.add_argument("--repeats", default="10")
    parser.add_argument("--threads", type=int, default=0, help="by default, one a processor")
    parser.add_argument("--avx2", action="store_true", help="keep zebind from using AVX-512")
    parser.add_argument("--applications", action="store_true", help="in place of the kernels")
    options = parser.parse_args()
    for target in options.targets:
        with platforms(target, options.threads, options.avx2) as env:
            print_table(target, time_applications(env) if options.applications else
                        time_kernels(env, ["--repeats", options.repeats, *options.kernel]))


if __name__ == "__main__":
    main()
