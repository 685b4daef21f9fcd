"""What `meson install` lays out, in a folder of the test's."""

import pathlib
import subprocess

from support import paths


def install(destination):
    subprocess.run(["meson", "install", "--quiet", "--no-rebuild", "-C", paths.BUILD,
                    "--destdir", destination], check=True)
    return pathlib.Path(destination)
