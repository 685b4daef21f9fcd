"""Gigabyte files, the package, and a build from git."""

import os
import subprocess

import numpy as np
import pytest
from PIL import Image

from support import installation, paths

pytestmark = pytest.mark.long

SQUARE = """zebinctl --private run -q square.yaml
zebinctl compile --quiet square.cl
cc -o square square.c $(pkg-config --cflags --libs zebind)
./square"""


def peak_bytes(daemon, *words):
    """zebinctl's peak resident memory."""
    result = subprocess.run(["/usr/bin/time", "-f", "%M", paths.ZEBINCTL, "--socket", daemon.socket,
                             *words], text=True, capture_output=True)
    assert result.returncode == 0, result.stderr
    return int(result.stderr.split()[-1]) << 10


def check_peak(peak, buffers):
    print(f"\npeak {peak >> 20} MiB, {peak / buffers:.3f} of the buffers' {buffers >> 20} MiB")
    assert peak < 1.2 * buffers


def test_a_photo_of_24_megapixels(daemon, examples):
    folder = examples / "photo"
    large = Image.open(folder / "photo.png").resize((6000, 4000))
    large.save(folder / "photo.png", compress_level=1)
    check_peak(peak_bytes(daemon, "run", folder / "photo.yaml"), 3 * 6000 * 4000 * 4)
    small = Image.open(folder / "cartoon.png").resize((400, 256))
    shown = Image.open(paths.ROOT / "docs/cartoon.png")
    assert np.median(np.abs(np.array(small, int) - np.array(shown))) < 3


def test_an_array_of_a_gibibyte(daemon, examples):
    count = 1 << 28
    values = np.resize(np.arange(4099, dtype="f4"), count)
    np.save(examples / "in.npy", values)
    peak = peak_bytes(daemon, "run", examples / "square/square.cl", "-g", "in.count", "-t", "5min",
                      f"@{examples}/in.npy", f"{{like: in, save: {examples}/out.npy}}", "in.count")
    check_peak(peak, 2 * values.nbytes)
    assert np.array_equal(np.load(examples / "out.npy", mmap_mode="r"), values * values)
    for name in ("in.npy", "out.npy"):
        os.unlink(examples / name)


def check_installation(root, daemon):
    folder = next(root.rglob("examples/square"))
    env = {**installation.environment(root), "ZEBIND_SOCKET": daemon.socket}
    assert installation.shell(SQUARE, folder, env) == (
        "out: 1 4 9 20.25\n1 4 9 20.25 on soft-tgllp\n")


def test_a_build_from_git_as_the_manual_has_it(daemon, tmp_path):
    page = (paths.ROOT / "docs/development.md").read_text()
    commands = page.partition("## Installing")[2].partition("```sh\n")[2].partition("```")[0]
    script = f"git clone -q file://{paths.ROOT} clone; cd clone\n{commands.replace('sudo ', '')}"
    installation.shell(script, tmp_path, {**os.environ, "DESTDIR": str(tmp_path / "root"),
                                          "PATH": "/usr/bin:/bin"})
    check_installation(tmp_path / "root", daemon)
