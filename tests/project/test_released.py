# SPDX-License-Identifier: MIT
"""The released clients, built from git, with today's daemon and today's library."""

import json
import os
import shutil
import subprocess
import tempfile

import pytest

from support import daemon as daemons
from support import installation, kernels, paths

COMMIT = "b182f57"
SOURCE = paths.ROOT / f"build/released-{COMMIT}"
BUILD = SOURCE / "build"
TARGETS = ["client/zebinctl", "examples/square", "examples/solver", "tests/client/test-library"]
SQUARES = "1 4 9 20.25"

pytestmark = pytest.mark.skipif(paths.SANITIZED, reason="they cannot load a sanitized library")


def extract():
    git = ["git", "-C", paths.ROOT]
    if subprocess.run([*git, "cat-file", "-e", COMMIT], capture_output=True).returncode:
        pytest.skip(f"needs a git clone whose history has {COMMIT}")
    SOURCE.parent.mkdir(exist_ok=True)
    folder = tempfile.mkdtemp(dir=SOURCE.parent)
    archive = subprocess.check_output([*git, "archive", COMMIT])
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    os.rename(folder, SOURCE)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """A copy of the release's examples, with their zebins. The build is kept for the next run."""
    if not SOURCE.exists():
        extract()
    if not (BUILD / "build.ninja").exists():
        installation.shell("meson setup --buildtype=plain -Dman=disabled build", SOURCE, os.environ)
    installation.shell(f"ninja {' '.join(TARGETS)}", BUILD, os.environ)

    folder = shutil.copytree(SOURCE / "examples", tmp_path_factory.mktemp("released") / "examples")
    for name, source in [("square", "examples/square/square.cl"),
                         ("solver", "examples/solver/solver.cl"), ("k", "tests/client/kernels.cl")]:
        zebin = kernels.compile_source((SOURCE / source).read_text())
        (folder / f"{name}.zebin").write_bytes(zebin)
    return folder


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    admin = str(tmp_path_factory.mktemp("admin") / "socket")
    with daemons.started("--admin-socket", admin) as running:
        yield {**os.environ, "ZEBIND_SOCKET": running.socket, "ZEBIND_ADMIN_SOCKET": admin,
               "PATH": f"{BUILD}/client:{BUILD}/examples:{BUILD}/tests/client:{os.environ['PATH']}"}


@pytest.fixture(params=["released", "current"])
def with_library(request, released, env):
    """Runs a released program with one of the two libraries."""
    library = (paths.BUILD if request.param == "current" else BUILD) / "client/libzebind"
    prefix = f"LD_LIBRARY_PATH={library}"
    loaded = installation.shell(f"{prefix} LD_TRACE_LOADED_OBJECTS=1 square", released, env)
    assert f"{library}/libzebind.so.1" in loaded
    return lambda command: installation.shell(f"{prefix} {command}", released, env)


def test_the_example_programs(with_library):
    assert with_library("square") == f"{SQUARES} on soft-tgllp\n"
    assert with_library("solver solver.zebin").startswith("The centre is at 25 degrees")


def test_the_releases_own_tests_of_its_library(with_library):
    assert "[  PASSED  ] 9 test(s)." in with_library("test-library")


def test_the_python_example(released, env):
    assert installation.shell("python3 python/square.py square.zebin", released, env) == (
        "1.0 4.0 9.0 20.25 on soft-tgllp\n")


def test_zebinctl(released, env):
    def zebinctl(words):
        return installation.shell(f"zebinctl {words}", released, env)

    assert zebinctl("run -q square/square.yaml") == f"out: {SQUARES}\n"
    assert "soft-tgllp" in zebinctl("devices")
    assert "GPGPU_WALKER" in zebinctl("explain square/square.yaml")
    assert json.loads(zebinctl("status --json"))
    assert zebinctl("run -q solver/sweeps.yaml") == "even:\n  0 9 0\n  1 3 1\n  0 1 0\n"
    # These two hold their own expected values, and fail if they are not met.
    zebinctl("selftest")
    zebinctl("run matmul/matmul.yaml")
    assert zebinctl("run k.zebin -k stray -g 1 1234567890 2>/dev/null || echo $?") == "8\n"
