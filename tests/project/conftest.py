import shutil

import pytest

from support import paths


@pytest.fixture
def examples(tmp_path):
    """A copy of examples/, to run things in."""
    return shutil.copytree(paths.ROOT / "examples", tmp_path / "examples")
