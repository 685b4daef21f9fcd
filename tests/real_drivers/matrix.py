# SPDX-License-Identifier: MIT
"""The combinations of kernel, driver and product that are tested."""

import dataclasses


@dataclasses.dataclass(frozen=True)
class Machine:
    linux: str
    driver: str
    product: str
    small_bar: bool = False
    quick: bool = False

    def __str__(self):
        return f"{self.linux}-{self.driver}-{self.product}" + "-small-bar" * self.small_bar

    @property
    def is_card(self):
        return self.product == "bmg"

    @property
    def can_save_threads(self):
        return self.product in ("lnl", "bmg", "ptl")


# xe came with Linux 6.8, and its support for Panther Lake with 6.13.
MACHINES = [
    Machine("6.1", "i915", "tgllp"),
    Machine("6.12", "i915", "tgllp", quick=True),
    Machine("6.12", "xe", "tgllp"),
    Machine("6.12", "xe", "mtl"),
    Machine("6.12", "xe", "lnl", quick=True),
    Machine("6.12", "xe", "bmg", quick=True),
    Machine("6.12", "xe", "bmg", small_bar=True),
    Machine("unstable", "i915", "tgllp"),
    Machine("unstable", "xe", "tgllp"),
    Machine("unstable", "xe", "mtl"),
    Machine("unstable", "xe", "lnl"),
    Machine("unstable", "xe", "ptl"),
    Machine("unstable", "xe", "bmg"),
    Machine("unstable", "xe", "bmg", small_bar=True),
]
