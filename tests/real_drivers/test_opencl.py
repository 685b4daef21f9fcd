# SPDX-License-Identifier: MIT
"""The OpenCL driver."""

import re

import pytest

from real_drivers import remote
from support import kernels, paths


def test_buffers_images_and_shared_memory(daemon, guest, machine):
    """A guest is too slow to compile much, and has no compiler for the later products."""
    source = (paths.ROOT / "tests/opencl/kernels.cl").read_text()
    zebin = f"{daemon.folder}/kernels.zebin"
    guest.path(zebin).write_bytes(kernels.compile_source(source, remote.builds(machine.product)[0]))
    for subject in "buffers", "images", "shared_memory":
        assert "PASSED" in guest.run(
            f"zebinctl --require-hardware exec {paths.BUILD}/tests/opencl/test-opencl-{subject}",
            ZEBIND_SOCKET=daemon.socket, KERNELS_ZEBIN=zebin)


@pytest.mark.only(lambda machine: machine.product == "tgllp")
def test_clinfo_finds_the_gpu_and_builds_a_kernel(daemon, guest):
    output = guest.run("zebinctl exec clinfo", ZEBIND_SOCKET=daemon.socket)
    assert re.search(r"Device Name +Intel Tiger Lake\n", output)
    assert re.search(r"work group size multiple \(kernel\) +\d+\n", output)
    assert not re.search(r"<.*error", output)
