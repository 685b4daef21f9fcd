# SPDX-License-Identifier: MIT
"""The render node answers as the real drivers do."""

import shlex

from support import ioctl_probes


def test_the_driver_gives_the_nodes_answers(guest, machine):
    node = ioctl_probes.on_node(machine.driver, machine.product, "small-bar" * machine.small_bar)
    real = ioctl_probes.parse(guest.run(shlex.join(ioctl_probes.COMMAND)))
    assert real == ioctl_probes.as_of(machine, node)
