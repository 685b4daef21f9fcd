"""The installed units, a client in a sandbox, and a short soak."""

import os
import pathlib
import re
import shutil
import subprocess
import sys

import pytest

from support import calls, installation, paths, service

HERE = pathlib.Path(__file__).parent


def shell_block(page):
    return re.search(r"```sh\n(.*?)```", (paths.ROOT / "docs" / page).read_text(), re.S)[1]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    subprocess.run(["meson", "install", "-C", paths.BUILD, "--no-rebuild", "--quiet",
                    "--destdir", root], check=True)
    return root


def test_the_service_is_rated_as_well_confined(root):
    unit = next(root.rglob("zebind.service"))
    result = subprocess.run(["systemd-analyze", "security", "--offline=true", "--threshold=10",
                             unit], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    assert unit.name not in result.stderr  # which would be a setting that it does not know
    assert float(re.search(r"exposure level for \S+ ([\d.]+)", result.stdout)[1]) <= 1.0


def test_the_documented_command_enables_the_sockets(root):
    installation.shell(shell_block("operating.md").replace("--now", f"--root {root}"), root, None)
    enabled = os.listdir(root / "etc/systemd/system/sockets.target.wants")
    assert sorted(enabled) == ["zebind-admin.socket", "zebind.socket"]


@pytest.mark.skipif(paths.SANITIZED, reason="a sanitizer needs /proc")
def test_a_client_in_bubblewrap_needs_only_the_socket(root, tmp_path):
    if subprocess.run("bwrap --unshare-all --ro-bind / / true", shell=True).returncode != 0:
        pytest.skip("needs bubblewrap, and user namespaces")

    # The installed client comes in with the job's folder, since it is not under /usr.
    shutil.copy(next(root.rglob("bin/zebinctl")), tmp_path)
    shutil.copy(next(root.rglob("libzebind.so.1")), tmp_path)
    (tmp_path / "kernels.zebin").write_bytes(calls.zebin())
    shutil.copy(HERE / "add.yaml", tmp_path / "job.yaml")
    (tmp_path / "sockets").mkdir()
    env = {"PATH": "/job:/usr/bin", "LD_LIBRARY_PATH": "/job"}
    command = shell_block("security.md").replace("/run/zebind ", "sockets ", 1)

    with service.started("", "--socket", tmp_path / "sockets/io.zebind") as zebind:
        assert "data is as expected" in installation.shell(command, tmp_path, env)
        assert zebind.status()["usage"]["runs"] == 1
    inside = installation.shell(command.replace("zebinctl run job.yaml", "ls /"), tmp_path, env)
    assert inside.split() == ["job", "lib", "lib64", "run", "usr"]


def test_a_short_soak():
    subprocess.run([sys.executable, HERE / "soak.py", "--connections=12", "--jobs=600"], check=True)
