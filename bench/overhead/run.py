"""Time zebind beside Intel's driver, on a null device that runs no kernels.

So this is the cost of the software alone. Each figure is the median of several rounds, and each
ratio the median of the rounds' own ratios.
"""

import argparse
import base64
import contextlib
import json
import os
import pathlib
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator

HERE = pathlib.Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = pathlib.Path(os.environ.get("ZEBIND_BUILD", ROOT / "build")).resolve()
INTEL_CURRENT = str(ROOT / "tools/intel-current")
INTEL_ROOT = os.environ.get("INTEL_CURRENT_ROOT", "/opt/intel-current")
DRIVERS = {"tgllp": "i915", "bmg": "xe"}
IDLE_CONNECTIONS = 10
IDLE_SECONDS = 3

Figures = dict[str, float]

# What is compared, with what, and the goal for the ratio.
RATIOS = [
    ("first result, times sooner", "intel first_result_ms", "library first_result_ms", ">= 10"),
    ("round trip / Intel's", "library round_trip_us", "intel round_trip_us", "<= 3"),
    ("launches / Intel's flushed", "library launches_per_s", "intel flushed_per_s", ">= 2"),
    ("launches / Intel's pipelined", "library launches_per_s", "intel pipelined_per_s", ">= 2"),
    ("JSON first result, times sooner", "intel first_result_ms", "first_result_ms", ">= 10"),
    ("JSON round trip / echo", "round_trip_us", "echo_us", "<= 2.3"),
    ("JSON runs / Intel's flushed", "flushed_per_s", "intel flushed_per_s", ">= 0.45"),
    ("JSON long runs / Intel's pipelined", "pipelined_per_s", "intel pipelined_per_s", ">= 1"),
    ("replays / Intel's pipelined", "replayed_per_s", "intel pipelined_per_s", ">= 10"),
    ("shared 1 GiB / 4 KiB", "shared_1_gib_us", "shared_4_kib_us", "<= 1.2"),
    ("copy in / plain read", "copy_in_mib_per_s", "plain_read_mib_per_s", ">= 0.7"),
    ("copy out / plain write", "copy_out_mib_per_s", "plain_write_mib_per_s", ">= 0.7"),
]


def null_device(product: str) -> dict[str, str]:
    return {**os.environ, "LD_PRELOAD": str(BUILD / "tools/render-node/librender-node.so"),
            "RENDER_NODE_PRODUCT": product, "RENDER_NODE_DRIVER": DRIVERS[product],
            "RENDER_NODE_NULL": "1"}


def compile_square(product: str, folder: str) -> str:
    subprocess.run([INTEL_CURRENT, "ocloc", "compile", "-q", "-device", product, "-exclude_ir",
                    "-stateful_address_mode", "bindful", "-file", str(HERE / "square.cl"),
                    "-output", "square", "-output_no_suffix", "-out_dir", folder], check=True)
    return f"{folder}/square.bin"


def figures_of(command: list[str], prefix: str = "", env: dict[str, str] | None = None) -> Figures:
    output = subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=True).stdout
    return {prefix + name: float(value) for name, value in map(str.split, output.splitlines())}


def client(name: str) -> str:
    return str(BUILD / f"bench/overhead/overhead-{name}")


def intel_driver(product: str) -> dict[str, str]:
    return {**null_device(product), "NEOReadDebugKeys": "1", "EnableDirectSubmission": "0",
            "OCL_ICD_VENDORS": f"{INTEL_ROOT}/usr/lib/x86_64-linux-gnu/intel-opencl/libigdrcl.so"}


def time_intel(product: str, zebin: str) -> Figures:
    command = [INTEL_CURRENT, client("intel"), "warm", zebin]
    return figures_of(command, "intel ", intel_driver(product))


def time_ours(zebin: str, path: str) -> Figures:
    return {**figures_of([client("library"), "warm", zebin, path], "library "),
            **figures_of([client("json"), "warm", zebin, path])}


@contextlib.contextmanager
def daemon(product: str, path: str) -> Iterator[int]:
    process = subprocess.Popen([BUILD / "daemon/zebind", "--socket", path],
                               env=null_device(product), stderr=subprocess.DEVNULL)
    try:
        while not os.path.exists(path):
            if process.poll() is not None:
                raise SystemExit("zebind did not start")
            time.sleep(0.01)
        yield process.pid
    finally:
        process.terminate()
        process.wait()


def family(pid: int) -> list[pathlib.Path]:
    children = pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [pathlib.Path(f"/proc/{member}") for member in (pid, *children)]


def private_kib(pid: int) -> int:
    """Anonymous and shared memory, and page tables, of the daemon and its workers."""
    lines = [line.split() for process in family(pid)
             for line in (process / "status").read_text().splitlines()]
    return sum(int(line[1]) for line in lines if line[0] in ("RssAnon:", "RssShmem:", "VmPTE:"))


def processor_ns(pid: int) -> int:
    return sum(int(times.read_text().split()[0]) for process in family(pid)
               for times in process.glob("task/*/schedstat"))


@contextlib.contextmanager
def idle_on_json(path: str, zebin: str) -> Iterator[None]:
    """A connection that has run a job."""
    job = {"zebin": {"base64": base64.b64encode(pathlib.Path(zebin).read_bytes()).decode()},
           "buffers": [{"name": "data", "size": 4096}],
           "dispatches": [{"kernel": "square", "global": [1024],
                           "args": [{"buffer": "data"}, {"buffer": "data"}, {"integer": 1024}]}]}
    call = json.dumps({"method": "io.zebind.Run", "parameters": job}).encode() + b"\0"
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(path)
        connection.sendall(call)
        if b'"summary"' not in (reply := connection.recv(4096)):
            raise SystemExit(f"the job failed: {reply!r}")
        yield


@contextlib.contextmanager
def idle_on_ring(path: str, zebin: str) -> Iterator[None]:
    """A connection that has filled its ring many times, and keeps its module, buffers and queue."""
    with subprocess.Popen([client("library"), "idle", zebin, path], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        assert process.stdout
        process.stdout.read()
        yield
    if process.returncode:
        raise SystemExit("the idle client failed")


def measure_idleness(pid: int, path: str, zebin: str) -> Figures:
    figures = {}
    for idle in idle_on_json, idle_on_ring:
        time.sleep(IDLE_SECONDS)
        before_kib = private_kib(pid)
        with contextlib.ExitStack() as stack:
            for _ in range(IDLE_CONNECTIONS):
                stack.enter_context(idle(path, zebin))
            time.sleep(IDLE_SECONDS)
            before_ns = processor_ns(pid)
            time.sleep(IDLE_SECONDS)
            used_ns, used_kib = processor_ns(pid) - before_ns, private_kib(pid) - before_kib
        figures[f"{idle.__name__}_processor_us_per_s"] = used_ns / 1e3 / IDLE_SECONDS
        figures[f"{idle.__name__}_kib"] = used_kib / IDLE_CONNECTIONS
    return figures


def measure(product: str, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder, daemon(product, f"{folder}/socket") as pid:
        zebin, path = compile_square(product, folder), f"{folder}/socket"
        results = [{**time_intel(product, zebin), **time_ours(zebin, path)} for _ in range(rounds)]
        idle = measure_idleness(pid, path, zebin)

    print(f"{product} on {DRIVERS[product]}")
    medians = {name: statistics.median(result[name] for result in results) for name in results[0]}
    for name, value in {**medians, **idle}.items():
        print(f"  {name:36}{value:14,.2f}")
    for title, above, below, goal in RATIOS:
        ratio = statistics.median(result[above] / result[below] for result in results)
        print(f"  {title:36}{ratio:14,.2f}   goal {goal}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--product", choices=list(DRIVERS), help="by default, each")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    for product in [options.product] if options.product else DRIVERS:
        measure(product, options.rounds)


if __name__ == "__main__":
    main()
