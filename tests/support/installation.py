"""Using zebind from wherever it was installed."""

import os
import subprocess


def environment(root):
    """Finds the programs, the library and the header under `root`, and nowhere in the tree."""
    def folder_of(name):
        return str(next(path for path in root.rglob(name) if "bash" not in str(path)).parent)

    return {
        **os.environ,
        "PATH": folder_of("bin/zebinctl") + ":" + os.environ["PATH"],
        "LD_LIBRARY_PATH": folder_of("libzebind.so"),
        "PKG_CONFIG_PATH": folder_of("zebind.pc"),
        "PKG_CONFIG_SYSROOT_DIR": str(root),
    }


def shell(script, folder, env):
    """What a script prints, on both streams. It must succeed."""
    result = subprocess.run(["bash", "-ec", script], cwd=folder, env=env, text=True, timeout=900,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert result.returncode == 0, result.stdout
    return result.stdout
