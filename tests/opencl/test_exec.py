# SPDX-License-Identifier: MIT
"""zebinctl exec."""

import os
import pathlib
import signal
import subprocess

import pytest

from support import paths

pytestmark = pytest.mark.skipif(paths.SANITIZED, reason="clinfo cannot load a sanitized library")


def zebinctl(*words, **env):
    return subprocess.run([paths.ZEBINCTL, *words], env={**os.environ, **env}, text=True,
                          capture_output=True, timeout=60)


def test_each_process_sees_this_platform_alone_and_nothing_is_left(tmp_path):
    result = zebinctl("--private", "exec", "--", "sh", "-c", "clinfo -l; clinfo -l",
                      TMPDIR=tmp_path)
    assert result.stdout == 2 * ("Platform #0: zebind for Intel GPUs\n"
                                 " `-- Device #0: Software GPU (Intel Tiger Lake)\n")
    assert (result.returncode, result.stderr, list(tmp_path.iterdir())) == (0, "", [])


def test_a_device_of_a_running_daemon_is_chosen(daemon):
    words = ["--socket", daemon.socket, "exec", "clinfo", "-l"]
    assert "Battlemage" in zebinctl("--device", "bmg", *words).stdout
    assert "Battlemage" in zebinctl(*words, ZEBIND_DEVICE="soft-bmg").stdout


@pytest.mark.parametrize("words, status, message", [
    (["--private", "exec", "sh", "-c", "exit 42"], 42, ""),
    (["--private", "exec", "sh", "-c", "kill -KILL $$"], 137, ""),
    (["--private", "exec", "no-such-program"], 127, "cannot run no-such-program: No such file"),
    (["--private", "exec", "/"], 126, "cannot run /: Permission denied"),
    (["--private", "exec"], 2, "usage: zebinctl exec -- PROGRAM..."),
    (["--private", "-d", "dg3", "exec", "true"], 5, "no device is named 'dg3'"),
    (["--private", "--require-hardware", "exec", "true"], 5, "no Intel GPU"),
    (["--socket", "missing", "exec", "true"], 11, "give --private"),
])
def test_how_it_ends(words, status, message, tmp_path):
    result = zebinctl(*words, TMPDIR=tmp_path)
    assert (result.returncode, list(tmp_path.iterdir())) == (status, [])
    assert message in result.stderr


def test_a_signal_is_passed_on():
    script = "trap 'exit 3' TERM; echo $ZEBIND_SOCKET; while :; do sleep 0.01; done"
    with subprocess.Popen([paths.ZEBINCTL, "--private", "exec", "sh", "-c", script], text=True,
                          stdout=subprocess.PIPE) as process:
        socket = pathlib.Path(process.stdout.readline().strip())
        assert socket.is_socket()
        process.send_signal(signal.SIGTERM)
    assert (process.returncode, socket.parent.exists()) == (3, False)
