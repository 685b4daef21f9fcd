# SPDX-License-Identifier: MIT
"""The render node answers as the real drivers do. `./dev real-drivers` checks their side."""

import pytest

from support import ioctl_probes


@pytest.mark.parametrize("driver, product", [
    (driver, product) for driver in ("i915", "xe") for product in ioctl_probes.products(driver)])
def test_the_node_gives_the_drivers_answers(driver, product):
    assert ioctl_probes.on_node(driver, product) == ioctl_probes.expected(driver, product)
