import json
import os
import subprocess

import pytest

from support import kernels, paths

SOURCE = (paths.ROOT / "tests/client/kernels.cl").read_text()


class Zebinctl:
    """zebinctl, in a folder that holds k.zebin (kernels.cl) and square.zebin."""

    def __init__(self, folder, socket):
        self.folder = folder
        self.env = {**os.environ, "ZEBIND_SOCKET": socket}
        (folder / "k.zebin").write_bytes(kernels.compile_source(SOURCE))
        (folder / "square.zebin").write_bytes(kernels.zebin("square"))

    def start(self, *words, **options):
        return subprocess.Popen([paths.ZEBINCTL, *words], cwd=self.folder, env=self.env, **options)

    def __call__(self, *words, status=0, text=True, **options):
        result = subprocess.run([paths.ZEBINCTL, *words], cwd=self.folder, env=self.env, text=text,
                                capture_output=True, timeout=300, **options)
        assert result.returncode == status, result.stderr
        return result

    def write_job(self, body):
        (self.folder / "job.yaml").write_text(f"zebin: k.zebin\n{body}\n")
        return "job.yaml"

    def run(self, body, *words, **options):
        return self("run", self.write_job(body), *words, **options)

    def results(self, body):
        return json.loads(self.run(body, "--json").stdout)["buffers"]


@pytest.fixture
def zebinctl(daemon, tmp_path):
    return Zebinctl(tmp_path, daemon.socket)
