# SPDX-License-Identifier: MIT
"""A missing tool skips a test for a developer, and fails it in CI."""

import os
import subprocess
import sys

import pytest

from support import paths

SKIPS = {
    "marked": "@pytest.mark.skip\ndef test(): pass",
    "while-running": "def test(): pytest.skip()",
    "on-import": "pytest.importorskip('no_such_module')",
}


@pytest.mark.parametrize("source", SKIPS.values(), ids=SKIPS)
def test_a_skip_fails_in_ci_alone(source, tmp_path):
    def run(ci):
        env = {**os.environ, "CI": ci, "ZEBIND_SANITIZED": "", "PYTHONPATH": paths.ROOT / "tests"}
        return subprocess.run([sys.executable, "-m", "pytest", "-p", "conftest"], cwd=tmp_path,
                              env=env, capture_output=True, text=True)

    (tmp_path / "test_it.py").write_text(f"import pytest\n{source}\n")
    outside, inside = run(ci=""), run(ci="true")
    assert "= 1 skipped in" in outside.stdout
    assert inside.returncode != 0 and "no test may skip in CI" in inside.stdout
