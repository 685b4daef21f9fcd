# SPDX-License-Identifier: MIT
"""How to drive and judge the programs that more than one job uses."""

import re
from pathlib import Path
from typing import Callable, NamedTuple

import numpy as np

import openvino_ir
import pictures
from suite import Conda, Job, require

PYTHON = "/usr/bin/python3"
OPENVINO = Conda(openvino_ir.PREFIX, openvino_ir.PACKAGES)
SYCL = Conda(Path("/opt/zebind-sycl"), ("dpcpp_linux-64=2025.3.2",))
SIZE = (192, 128)


def device_info(job: Job) -> dict[str, str]:
    """What clinfo says of the platform and its first device."""
    pairs = re.findall(r"^(?:\[\S*/0\])? +(CL_\w+) +(.*)$", job.run("clinfo", "--raw"),
                       re.MULTILINE)
    require(any(name == "CL_DEVICE_NAME" for name, _ in pairs), "there is no device")
    return dict(pairs)


def hashcat_finds(job: Job, word: str, digest: str, *arguments: str) -> None:
    # A fixed, small amount of work for each launch; otherwise hashcat spends its time on tuning.
    options = [
        "--force", "-n", "1", "-u", "32", "-T", "32", "--potfile-disable", "--restore-disable",
        "--quiet", "--opencl-device-types", "1,2", "--backend-ignore-cuda", "--backend-ignore-hip"
    ]
    output = job.run("hashcat", *options, digest, *arguments)
    require(f"{digest}:{word}" in output.splitlines(), "the word was not found")


class Filter(NamedTuple):
    """One of ffmpeg's OpenCL filters, and its like on the CPU. A second input is labelled [b]."""

    opencl: str
    cpu: str
    kernel: str
    tolerance: int = 1
    border: int = 0


def ffmpeg_command(graph: str, output: str, opencl: bool, pixels: str = "rgb24") -> list[str]:
    device = ["-init_hw_device", "opencl=gpu:0.0", "-filter_hw_device", "gpu"] if opencl else []
    return [
        "ffmpeg", "-nostdin", "-y", "-v", "error", *device, "-f", "rawvideo", "-pix_fmt", pixels,
        "-s", "x".join(map(str, SIZE)), "-i", "clip.raw", "-filter_complex", graph, "-f",
        "rawvideo", output
    ]


def ffmpeg_filters(job: Job, filters: list[Filter]) -> None:
    def frames(run: Callable[..., str], body: str, opencl: bool) -> pictures.Array:
        upload, download = ("hwupload", "hwdownload") if opencl else ("null", "null")
        start = f"{upload},"
        if "[b]" in body:
            start = f"split[a][c];[c]hflip,vflip,{upload}[b];[a]{upload}[a];[a]"
        run(*ffmpeg_command(f"format=yuv420p,{start}{body},{download},format=yuv420p", "out.yuv",
                            opencl))
        return np.fromfile(job.folder / "out.yuv", np.uint8)

    width, height = SIZE
    wide = (pictures.scene(width + 8, height) * 255).astype(np.uint8)
    (job.folder / "clip.raw").write_bytes(b"".join(wide[:, shift:shift + width].tobytes()
                                                   for shift in (0, 4, 8)))
    for each in filters:
        got = frames(job.run, each.opencl, True)
        job.require_kernels(each.kernel)
        pictures.require_close(f"{each.opencl} on PoCL", got,
                               frames(job.run_on_pocl, each.opencl, True), 1)
        expected = frames(job.run_on_host, each.cpu, False)
        if each.border:  # They treat edges differently, so compare the inside of the luma planes.
            got, expected = (clip.reshape(-1, height * 3 // 2, width)[:, :height].transpose(1, 2, 0)
                             for clip in (got, expected))
        pictures.require_close(each.cpu, got, expected, each.tolerance, each.border)


def openvino_agrees(job: Job, tolerance: float, *properties: str) -> float:
    """Run model.xml on input.bin with the GPU plugin, and compare with the CPU plugin in f32."""
    script = Path(openvino_ir.__file__)
    if not (job.folder / "cpu.bin").exists():
        job.run_on_host(PYTHON, script, "CPU", "cpu.bin", "INFERENCE_PRECISION_HINT", "f32")
    job.run(PYTHON, script, "GPU", "gpu.bin", *properties)
    got, expected = (np.fromfile(job.folder / name, np.float32) for name in ("gpu.bin", "cpu.bin"))
    return pictures.require_close(" ".join(properties), got, expected, tolerance)


def sycl_verdicts(job: Job, source: Path, count: int) -> None:
    """Build and run a program that prints `count` lines ending in ": right"."""
    # After its early optimizations, DPC++ reads work-item ids in a way that crashes ocloc 22.43.
    job.run_on_host(SYCL.prefix / "bin/icpx", "-fsycl", "-O2", "-fno-sycl-early-optimizations",
                    "-fp-model=precise", f"-Wl,-rpath,{SYCL.prefix}/lib", "-o", "program", source)
    output = job.run("./program", env={"ONEAPI_DEVICE_SELECTOR": "opencl:*"}, check=False)
    wrong = re.findall(r"^(.*): wrong$", output, re.MULTILINE)
    require(not wrong, f"wrong results: {', '.join(wrong)}")
    right = output.count(": right\n")
    require(job.status == 0 and right == count,
            f"status {job.status} after {right} of {count} results: {output.strip()[-200:]!r}")
