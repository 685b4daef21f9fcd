"""Zebins for tests: the stored conformance binaries, or source compiled on the spot."""

import functools
import hashlib
import os
import pathlib
import subprocess
import tarfile
import tempfile

import pytest

from support import paths

BUILDS = """bdw-22 skl-22 icllp-22 tgllp-22 dg2-22 pvc-22
            tgllp-26 dg2-26 pvc-26 mtl-26 lnl-26 bmg-26 ptl-26 nvl-p-26 cri-26""".split()
CACHE = paths.ROOT / "build/kernel-cache"


@functools.cache
def stored(suite=paths.CONFORMANCE):
    """{(build, case): bytes} for every binary of a suite."""
    with tarfile.open(suite / "zebins.tar.xz") as archive:
        members = [(pathlib.Path(member.name), member) for member in archive if member.isfile()]
        return {(p.parent.name, p.stem): archive.extractfile(m).read() for p, m in members}


def zebin(case, build="tgllp-22"):
    return stored()[build, case]


def require_intel_current():
    if not (paths.INTEL_CURRENT_ROOT / "usr/bin/iga64").exists():
        pytest.skip("needs Intel's current tools: tools/intel-current --install")


def compile_source(source, build="tgllp-22", options="", internal_options="", flags=()):
    """Compile OpenCL C. A build of compiler 26 skips the test where that is not installed."""
    target, compiler = build.rsplit("-", 1)
    command = ["ocloc", "compile", "-q", "-file", "k.cl", "-device", target, "-output", "k",
               "-output_no_suffix"]
    command += ["-options", options] if options else []
    command += ["-internal_options", internal_options] if internal_options else []
    command += flags
    cached = CACHE / hashlib.sha256(repr((command, compiler, source)).encode()).hexdigest()
    if cached.exists():
        return cached.read_bytes()
    if compiler == "22":
        command, output = [*paths.intel_22("ocloc"), *command[1:], "--format", "zebin"], "k"
    else:
        require_intel_current()
        command, output = [paths.INTEL_CURRENT, *command], "k.bin"
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        pathlib.Path(folder, "k.cl").write_text(source)
        subprocess.run(command, cwd=folder, check=True)
        os.replace(pathlib.Path(folder, output), cached)
    return cached.read_bytes()
