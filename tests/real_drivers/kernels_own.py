# SPDX-License-Identifier: MIT
"""Complaints in the kernel's log that zebind does not cause, each with its evidence."""

import collections
import fnmatch
import re

# `occasion` is what the test did to the guest, or None for any time. `machines` is a glob.
Complaint = collections.namedtuple("Complaint", "occasion machines pattern")

COMPLAINTS = [
    # A crowded host stopped the guest's processor in a timer's interrupt.
    Complaint(None, "*", r"^hrtimer: interrupt took "),

    # The options that the emulated device needs are declared with module_param_named_unsafe.
    Complaint("loading", "*", r"^Setting dangerous option "),

    # xe_gt_idle_disable_c6 takes the 0 of a successful xe_force_wake_get for a failure, as it is
    # in later kernels. Every reset of the GPU calls it.
    Complaint("reset", "6.12-xe-*", r"WARNING: .* xe_uc_gucrc_disable\+"),

    # The last close of a node calls i915_driver_release, which always wakes the device. That gives
    # EACCES, since a removed device has no runtime power management.
    Complaint("unplugging", "*-i915-*",
              r"pm_runtime_get_sync\(\) failed: -13(?s:.*) i915_driver_release\+"),
    # xe_device_remove leaves the queues of open files alive. Their workers, and the closing of the
    # file, then use a device that has lost its driver, whose messages now begin with "pci".
    Complaint("unplugging", "*-xe-*", r"(?m)^pci 0000:00:02.0: \[drm\] "),
    # One of them, which rebinds a running queue's memory, can get ENODEV before that.
    Complaint("unplugging", "unstable-xe-*", r"^xe 0000:00:02.0: \[drm\] VM worker error: -19$"),
    # The GuC cannot answer xe_guc_exec_queue_lr_cleanup, which starts a reset through registers
    # that are no longer mapped.
    Complaint("unplugging", "6.12-xe-*", r"^BUG: (?s:.*)Workqueue: \S+ gt_reset_worker"),
]


def includes(text, machine, occasions):
    return any(known.occasion in {None, *occasions}
               and fnmatch.fnmatch(str(machine), known.machines)
               and re.search(known.pattern, text) for known in COMPLAINTS)
