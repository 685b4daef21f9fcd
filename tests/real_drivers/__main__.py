# SPDX-License-Identifier: MIT
"""Boot one guest, and run a shell command in it."""

import argparse
import sys

from real_drivers import guest as guests
from real_drivers.matrix import MACHINES
from support import paths

machines = {str(machine): machine for machine in MACHINES}
parser = argparse.ArgumentParser(prog="./dev guest", description=__doc__)
parser.add_argument("machine", choices=machines, metavar="MACHINE", help=", ".join(machines))
parser.add_argument("command", metavar="COMMAND", help="it finds zebind and zebinctl on its PATH")
arguments = parser.parse_args()

with guests.booted(machines[arguments.machine], paths.BUILD / "guests/command") as guest:
    result = guest.attempt(f"cd {paths.ROOT}\n{arguments.command}")
print(result.stdout, end="")
sys.exit(result.returncode)
