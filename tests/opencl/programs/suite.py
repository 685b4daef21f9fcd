# SPDX-License-Identifier: MIT
"""Runs programs on our OpenCL driver, each in an empty home, under a layer that watches them."""

import argparse
import collections
import contextlib
import dataclasses
import fnmatch
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Callable, Iterable, Optional, Union

from support import paths, service

HERE = Path(__file__).resolve().parent
POCL = Path("/etc/OpenCL/vendors/pocl.icd")

Word = Union[str, Path]


class Failure(Exception):
    """A program did not do its job."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise Failure(problem)


@dataclasses.dataclass(frozen=True)
class Conda:
    """A conda-forge environment."""

    prefix: Path
    packages: tuple[str, ...]


@dataclasses.dataclass(frozen=True)
class Program:
    """`check` raises Failure, or returns a few words on what it found."""

    name: str
    check: Callable[["Job"], str]
    packages: tuple[str, ...] = ()
    conda: Optional[Conda] = None


class Job:
    """One program's folder and deadline, and what the layer saw there."""

    def __init__(self, folder: Path, icd: Path, witness: Path, seconds: float) -> None:
        self.folder, self.icd, self.witness = folder, icd, witness
        self.deadline = time.monotonic() + seconds
        self.kernels: collections.Counter[str] = collections.Counter()
        self.programs: collections.Counter[str] = collections.Counter()
        self.enqueued = 0
        self.status = 0

    def run(self, *command: Word, env: Optional[dict[str, str]] = None, check: bool = True) -> str:
        """Run a command that can see the platform under test alone, and return what it printed.

        `kernels` and `programs` then hold what this command enqueued and created.
        """
        log = self.folder / "witness.log"
        log.write_text("")
        layers = ":".join(filter(None, [os.environ.get("OPENCL_LAYERS"), str(self.witness)]))
        output = self._execute(command, "platform", self.icd, check,
                               {"OPENCL_LAYERS": layers, "WITNESS_LOG": str(log), **(env or {})})
        events = [line.split("\t") for line in log.read_text().splitlines()]
        self.kernels, self.programs = (collections.Counter(detail
                                                           for event, status, detail in events
                                                           if (event, status) == (kind, "0"))
                                       for kind in ("kernel", "program"))
        self.enqueued += self.kernels.total()
        return output

    def run_on_host(self, *command: Word, env: Optional[dict[str, str]] = None) -> str:
        """Run a command that can see no platform."""
        return self._execute(command, "host", None, True, {"OPENCL_LAYERS": "", **(env or {})})

    def run_on_pocl(self, *command: Word, env: Optional[dict[str, str]] = None) -> str:
        return self._execute(command, "pocl", POCL, True, {"OPENCL_LAYERS": "", **(env or {})})

    def require_kernels(self, *patterns: str) -> None:
        """The last `run` enqueued a kernel whose name matches each shell pattern."""
        missing = [pattern for pattern in patterns if not fnmatch.filter(self.kernels, pattern)]
        require(not missing, f"no kernel named {', '.join(missing)} was enqueued")

    def _execute(self, command: Iterable[Word], role: str, icd: Optional[Path], check: bool,
                 extra: dict[str, str]) -> str:
        words = [str(word) for word in command]
        home = self.folder / f"{role}-home"
        vendors = home / "vendors"
        vendors.mkdir(parents=True, exist_ok=True)
        if icd:
            shutil.copyfile(icd, vendors / "only.icd")
        env = {name: value for name, value in os.environ.items()
               if name not in ("OCL_ICD_FILENAMES", "DISPLAY", "WAYLAND_DISPLAY")}
        for name in "HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME":
            env[name] = str(home)
        env.update(OCL_ICD_VENDORS=f"{vendors}/", LC_ALL="C.UTF-8", PYTHONDONTWRITEBYTECODE="1",
                   **extra)

        # A file, not a pipe: a daemon that the platform starts may keep it open.
        with open(self.folder / "output.log", "ab+", buffering=0) as log:
            log.write(f"$ {' '.join(words)}\n".encode())
            start = log.tell()
            process = subprocess.Popen(words, cwd=self.folder, env=env, stdin=subprocess.DEVNULL,
                                       stdout=log, stderr=log, start_new_session=True)
            try:
                self.status = process.wait(max(self.deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                raise Failure(f"{Path(words[0]).name} ran out of time") from None
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
                    process.wait()
            log.seek(start)
            output = log.read().decode(errors="replace")

        last = output.strip().rpartition("\n")[2][-200:]
        require(self.status == 0 or not check,
                f"{Path(words[0]).name} ended with status {self.status}: {last}")
        return output


def install(programs: list[Program]) -> None:
    packages = sorted({package for program in programs for package in program.packages})
    known = subprocess.run(["dpkg-query", "-W", "-f", "${db:Status-Status}\n", *packages],
                           capture_output=True, text=True)
    if packages and (known.returncode or set(known.stdout.split()) != {"installed"}):
        apt = ["apt-get", "-qq", "-o", "DPkg::Lock::Timeout=600"]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "install", "-y", "--no-install-recommends", *packages], check=True,
                       env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"})
    for conda in {program.conda for program in programs if program.conda}:
        records = [f"conda-meta/{name.replace('=', '-')}-*.json" for name in conda.packages]
        if all(any(conda.prefix.glob(record)) for record in records):
            continue
        if shutil.which("micromamba"):
            subprocess.run(["micromamba", "create", "-y", "-q", "-p", str(conda.prefix),
                            "-c", "conda-forge", *conda.packages], check=True)
        else:
            print(f"micromamba is missing, so {conda.prefix} was not made")


def require_known_findings(job: Job) -> None:
    """findings.tsv has the kind and the kernel, as a shell pattern, of each true one."""
    rows = [line.split("\t") for line in (HERE / "findings.tsv").read_text().splitlines()[1:]]
    log = (job.folder / "output.log").read_text(errors="replace")
    found = set(re.findall(r'zebind: (?:\S+ )?([a-z-]+): .*? of kernel "([^"]*)"', log))
    new = [f"{kind} in {kernel}" for kind, kernel in sorted(found)
           if not any(kind == row[0] and fnmatch.fnmatch(kernel, row[1]) for row in rows)]
    require(not new, f"findings: {', '.join(new)}")


def attempt(program: Program, job: Job) -> bool:
    start, busy = time.monotonic(), sum(os.times()[2:4])
    try:
        require(not program.conda or program.conda.prefix.exists(), "not installed; see --install")
        passed, detail = True, program.check(job)
        detail += f"; launches: {job.enqueued}" if job.enqueued else ""
        require_known_findings(job)
    except Failure as problem:
        passed, detail = False, str(problem)
    except Exception as problem:  # such as a result that is missing or cannot be read
        passed, detail = False, f"{type(problem).__name__}: {problem}"
    times = f"{time.monotonic() - start:4.0f} s {sum(os.times()[2:4]) - busy:4.0f} s CPU"
    print(f"{'pass' if passed else 'FAIL'}  {program.name:<20}{times}  {detail}", flush=True)
    return passed


def main(programs: list[Program], description: Optional[str]) -> int:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--device", default="tgllp", help="a device's name or target (tgllp)")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--list", action="store_true", help="name the programs")
    action.add_argument("--install", action="store_true", help="install the programs, as root")
    parser.add_argument("--keep", type=Path, metavar="FOLDER",
                        help="keep each program's files and output.log here")
    parser.add_argument("--check", action="store_true",
                        help="set ZEBIND_CHECK, and fail on a finding that findings.tsv lacks")
    parser.add_argument("--timeout", type=float, default=900, metavar="SECONDS",
                        help="for each program (900)")
    parser.add_argument("names", nargs="*", metavar="NAME", help="these programs only")
    arguments = parser.parse_args()

    if unknown := set(arguments.names) - {program.name for program in programs}:
        parser.error(f"no program named {', '.join(sorted(unknown))}")
    chosen = [each for each in programs if each.name in arguments.names or not arguments.names]
    if arguments.list:
        for program in chosen:
            print(f"{program.name:<20}{(program.check.__doc__ or '').partition(chr(10))[0]}")
        return 0
    if arguments.install:
        install(chosen)
        return 0

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.ExitStack() as stack:
        root = Path(arguments.keep or stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        root.mkdir(parents=True, exist_ok=True)
        own = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        icd, witness = own / "zebind.icd", own / "witness.so"
        icd.write_text(f"{paths.OPENCL_DRIVER}\n")
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", witness, HERE / "witness.c"],
                       check=True)
        # Only the current compiler gives source lines.
        config = service.all_compilers("tgllp:" if arguments.check else "mtl:")
        daemon = stack.enter_context(service.started(config))
        if arguments.check:
            os.environ.update(ZEBIND_CHECK="1")
        os.environ.update(ZEBIND_SOCKET=daemon.socket, ZEBIND_DEVICE=arguments.device)
        passed = 0
        for program in chosen:
            folder = Path(tempfile.mkdtemp(prefix=f"{program.name}-", dir=root))
            passed += attempt(program, Job(folder, icd, witness, arguments.timeout))
    print(f"{passed} passed, {len(chosen) - passed} failed")
    return 0 if passed == len(chosen) else 1
