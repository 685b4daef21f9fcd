#!/usr/bin/env python3
"""Compile a folder of conformance cases for every build, and pack the binaries.

Writes zebins.tar.xz (members BUILD/NAME.zebin) beside the folder, and prints each
combination that it leaves out. A build is TARGET-COMPILER: 22 is the system's ocloc 22.43,
26 is the ocloc of tools/intel-current.
"""
import argparse
import hashlib
import itertools
import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILDS = """bdw-22 skl-22 icllp-22 tgllp-22 dg2-22 pvc-22
            tgllp-26 dg2-26 pvc-26 mtl-26 lnl-26 bmg-26 ptl-26 nvl-p-26 cri-26""".split()

# Feature, the source text that gives it away, and the targets without it.
MISSING = [
    ("images", r"\bimage[123]d\w*_t\b", "pvc cri"),
    ("doubles", r"\bdouble", "icllp tgllp dg2"),
    ("media block messages", r"_media_block_", "pvc lnl bmg ptl nvl-p cri"),
    ("8-wide sub-groups", r"reqd_sub_group_size\(8\)", "pvc lnl bmg ptl nvl-p cri"),
    ("DPAS", r"_matrix_mad_", "bdw skl icllp tgllp mtl"),
    ("16-wide DPAS", r"(?s)reqd_sub_group_size\(16\).*_matrix_mad_", "dg2"),
]

# The undefined symbols that a runtime supplies. Any other makes a binary useless.
RUNTIME_SYMBOLS = {"__INTEL_PATCH_CROSS_THREAD_OFFSET_OFF_R0", "__INTEL_PER_THREAD_OFF"}

INTEL_CURRENT = Path(__file__).resolve().parents[2] / "tools" / "intel-current"


def unresolved(binary):
    table = subprocess.run(["readelf", "-sW", binary], capture_output=True, text=True).stdout
    return sorted(set(re.findall(r" UND (\S+)", table)) - RUNTIME_SYMBOLS)


def compile_one(source, build, keep):
    """Return (binary, None), or (None, the reason that there is none)."""
    target, compiler = build.rsplit("-", 1)
    text = source.read_text()
    for feature, pattern, targets in MISSING:
        if target in targets.split() and re.search(pattern, text):
            return None, f"no {feature}"

    case = json.loads(source.with_suffix(".json").read_text())
    if isinstance(case, list):  # several cases of one source share its options
        case = case[0]
    if compiler == "22" and "bindless" in case.get("internal_options", ""):
        return None, "ocloc 22 emits bindless code that its .ze_info calls stateful"
    command = ["ocloc", "compile", "-file", source.name, "-device", target,
               "-output", "out", "-output_no_suffix"]
    for key in "options", "internal_options":
        if case.get(key):
            command += ["-" + key, case[key]]
    digest = hashlib.sha256(repr((command, text)).encode()).hexdigest()[:16]
    command = command + ["--format", "zebin"] if compiler == "22" else [INTEL_CURRENT] + command

    binary = keep / build / f"{source.stem}.{digest}"
    if not binary.exists():
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, source.name).write_text(text)
            result = subprocess.run(command, cwd=scratch, text=True, errors="replace",
                                    stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            output = Path(scratch, "out" if compiler == "22" else "out.bin")
            if result.returncode or not output.exists():
                error = re.search(r"(?i)error.*", result.stdout)
                return None, "refused: " + (error[0] if error else f"status {result.returncode}")
            binary.parent.mkdir(parents=True, exist_ok=True)
            binary.write_bytes(output.read_bytes())
    if target == "bdw" and b"has_stack_calls" in binary.read_bytes():
        return None, 'ocloc 22 builds stack calls from "sends", which Gen8 lacks'
    symbols = unresolved(binary)
    return (None, "unresolved: " + " ".join(symbols)) if symbols else (binary, None)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="folder of NAME.cl and NAME.json")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="reuse unchanged binaries in DIR")
    parser.add_argument("--builds", default=",".join(BUILDS), help="for example tgllp-22,bmg-26")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args()

    work = list(itertools.product(sorted(args.cases.glob("*.cl")), args.builds.split(",")))
    if not work:
        sys.exit(f"compile: no cases in {args.cases}")
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(args.jobs) as pool:
        keep = args.keep or Path(scratch)
        members = []
        results = pool.map(lambda job: compile_one(*job, keep), work)
        for (source, build), (binary, reason) in zip(work, results):
            if binary:
                members.append((f"{build}/{source.stem}.zebin", binary))
            else:
                print(f"{build}/{source.stem}: {reason}", flush=True)

        path = args.cases.resolve().parent / "zebins.tar.xz"
        with tarfile.open(path, "w:xz") as archive:
            for name, binary in members:
                member = tarfile.TarInfo(name)
                member.size = binary.stat().st_size
                with binary.open("rb") as data:
                    archive.addfile(member, data)
    print(f"{len(members)} binaries in {path}")


if __name__ == "__main__":
    main()
