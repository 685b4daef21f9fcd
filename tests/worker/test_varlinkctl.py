"""systemd's own client, from the Debian unstable root that has Intel's current tools."""

import base64
import json
import subprocess

import pytest

from support import calls, paths
from support.calls import MIB, dispatch, words

VARLINKCTL = paths.INTEL_CURRENT_ROOT / "usr/bin/varlinkctl"
LIBRARIES = paths.INTEL_CURRENT_ROOT / "usr/lib/x86_64-linux-gnu"

pytestmark = pytest.mark.skipif(not VARLINKCTL.exists(),
                                reason="needs varlinkctl: tools/intel-current --install")


def varlinkctl(*arguments):
    loader = [f"{LIBRARIES}/ld-linux-x86-64.so.2", "--library-path",
              f"{LIBRARIES}:{LIBRARIES}/systemd"]
    return subprocess.run([*loader, VARLINKCTL, *map(str, arguments)],
                          capture_output=True, text=True, timeout=60)


def test_it_introspects_the_service(worker_daemon):
    assert varlinkctl("validate-idl", paths.ROOT / "proto/io.zebind.varlink").returncode == 0
    assert "io.zebind" in varlinkctl("info", worker_daemon.socket).stdout
    methods = varlinkctl("list-methods", worker_daemon.socket).stdout.split()
    assert {"io.zebind.Run", "io.zebind.Replay", "org.varlink.service.GetInfo"} <= set(methods)
    described = varlinkctl("introspect", worker_daemon.socket)
    assert "method Run(" in described.stdout and described.stderr == ""


def test_it_runs_a_job_with_more_and_descriptors(worker_daemon, tmp_path):
    (tmp_path / "zebin").write_bytes(calls.zebin())
    (tmp_path / "data").write_bytes(words(1, 2))
    job = {"zebin": {"fd": 0}, "buffers": [{"name": "b", "size": 2 * MIB, "data": {"fd": 1}}],
           "dispatches": [dispatch("say", 7), dispatch("add", "b", 1, size=2)], "read": ["b"]}
    result = varlinkctl("call", "--more", "--json=short", f"--push-fd={tmp_path}/zebin",
                        f"--push-fd={tmp_path}/data", worker_daemon.socket, "io.zebind.Run",
                        json.dumps(job))
    assert result.returncode == 0, result.stderr
    replies = [json.loads(text) for text in result.stdout.split("\x1e") if text]
    data = b"".join(base64.b64decode(chunk["base64"])
                    for reply in replies for chunk in reply.get("chunks", []))
    assert data == words(2, 3).ljust(2 * MIB, b"\0")
    assert replies[0]["printf"] == "said 7\n" and "summary" in replies[-1]


def test_it_shows_an_error(worker_daemon):
    result = varlinkctl("call", worker_daemon.socket, "io.zebind.ReadBuffer", '{"name": "b"}')
    assert result.returncode and "io.zebind.InvalidJob" in result.stderr
