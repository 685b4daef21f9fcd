# SPDX-License-Identifier: MIT
"""The installed units under the host's systemd and udev."""

import pathlib

import pytest

from real_drivers import remote
from support import paths

ENDLESS_JOB = """\
zebin: kernels.zebin
buffers:
  flags: {type: uint, count: 2}
run:
  - {kernel: hold, global: 1, args: [flags]}
"""


@pytest.mark.only(lambda machine: str(machine) == "6.12-xe-tgllp")
@pytest.mark.boot(installed=True)
def test_the_units(guest, machine):
    guest.path("/tmp/add.yaml").write_text((paths.ROOT / "tests/supervisor/add.yaml").read_text())
    guest.path("/tmp/endless.yaml").write_text(ENDLESS_JOB)
    guest.path("/tmp/kernels.zebin").write_bytes(remote.zebin(machine.product))
    guest.run(f"sh {pathlib.Path(__file__).with_name('under_systemd.sh')}")
