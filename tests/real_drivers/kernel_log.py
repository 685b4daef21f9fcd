# SPDX-License-Identifier: MIT
"""The guest kernel's complaints, less those that are known to be its own."""

import contextlib
import os
import re
import syslog

import pytest

from real_drivers import kernels_own

# A warning has many lines, and an oops takes all that follows. Any other complaint is one line.
COMPLAINT = re.compile(r"^-+\[ cut here \](?s:.*?)\[ end trace .*|^BUG: (?s:.*)|^.+", re.MULTILINE)


class KernelLog:
    """Holds the messages since it was made, or last checked."""

    def __init__(self, guest):
        self.guest = guest
        self.messages = []
        self.occasions = set()
        self.fd = guest.call(os.open, "/dev/kmsg", os.O_RDONLY | os.O_NONBLOCK)
        guest.call(os.lseek, self.fd, 0, os.SEEK_END)

    def text(self, up_to=syslog.LOG_DEBUG):
        """What processes write to the log has higher numbers than LOG_DEBUG, and is left out."""
        with contextlib.suppress(BlockingIOError):
            while True:
                record = self.guest.call(os.read, self.fd, 8192).decode(errors="replace")
                priority, line = re.match(r"(\d+),[^;]*;(.*\n)", record).groups()
                # Later kernels give the first line of a warning a lower priority than the rest.
                self.messages.append((0 if "[ cut here ]" in line else int(priority), line))
        return "".join(line for priority, line in self.messages if priority <= up_to)

    def tells_of_a_reset(self):
        return "reset" in self.text().lower()

    def check(self):
        """All messages are printed, for pytest to show if the test has failed."""
        print(self.text(), end="")
        complaints = COMPLAINT.findall(self.text(up_to=syslog.LOG_WARNING))
        ours = [complaint for complaint in complaints
                if not kernels_own.includes(complaint, self.guest.machine, self.occasions)]
        self.messages.clear()
        self.occasions.clear()
        if ours:
            pytest.fail("the kernel complained:\n" + "\n".join(ours), pytrace=False)
