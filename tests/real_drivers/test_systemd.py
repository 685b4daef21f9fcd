# SPDX-License-Identifier: MIT
"""The installed units under the host's systemd and udev."""

import pathlib
import shlex

import pytest

from real_drivers import remote
from support import compiler, paths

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


@pytest.mark.only(lambda machine: str(machine) == "6.1-i915-tgllp")
@pytest.mark.boot(installed=True)
def test_a_sandbox_compiles_through_the_units(guest):
    guest.path("/etc/zebind.yaml").write_text(f"soft_devices: on\n{remote.compilers()}")
    guest.run("udevadm settle; systemctl enable --now zebind.socket")
    for device in ("pci-0000:00:02.0", "soft-bmg"):
        command = compiler.sandboxed("/usr/local/bin/zebinctl", "/run/zebind", "run", "-d", device,
                                     "headers.yaml")
        result = guest.attempt(f"setpriv --reuid 1000 --regid 1000 --clear-groups "
                               f"{shlex.join(command)} || journalctl --unit zebind")
        assert f"sum is as expected\nRan on {device}" in result.stdout, result.stdout
    assert "system routines, to preempt in mid-thread" in guest.run("journalctl --unit zebind")
