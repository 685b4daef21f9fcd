# SPDX-License-Identifier: MIT
"""The installed units under the host's systemd and udev, in a guest of their own."""

import pathlib
import shutil
import subprocess

import pytest

from real_drivers import guest as guests
from real_drivers import remote
from support import paths

HERE = pathlib.Path(__file__).parent

ENDLESS_JOB = """\
zebin: kernels.zebin
buffers:
  flags: {type: uint, count: 2}
run:
  - {kernel: hold, global: 1, args: [flags]}
"""


@pytest.mark.only(lambda machine: str(machine) == "6.12-xe-tgllp")
def test_the_units(machine):
    folder = paths.BUILD / "guests/systemd"
    with guests.booted(machine, folder, systemd=True) as guest:
        subprocess.run(["meson", "install", "--quiet", "--no-rebuild", "-C", paths.BUILD,
                        "--destdir", folder / "installed"], check=True)
        shutil.copy(paths.ROOT / "tests/supervisor/add.yaml", folder)
        (folder / "endless.yaml").write_text(ENDLESS_JOB)
        (folder / "kernels.zebin").write_bytes(remote.zebin(machine.product))

        guest.run(f"mount --bind {folder}/installed/usr/local /usr/local")
        guest.run(f"cd {folder}; sh {HERE}/under_systemd.sh", PATH="/usr/local/bin:/usr/bin")
        guest.kernel_log.check()
