# SPDX-License-Identifier: MIT
"""The guest kernel's complaints, less those that are known to be its own."""

import contextlib
import csv
import fnmatch
import os
import pathlib
import re
import syslog

with open(pathlib.Path(__file__).with_name("kernels-own-warnings.tsv")) as file:
    KERNELS_OWN = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))

# A WARN() is one complaint of many lines.
COMPLAINT = re.compile(r"^-+\[ cut here \]-+\n(?s:.*?)^-+\[ end trace .*|^.+", re.MULTILINE)


class KernelLog:
    """Starts at the present."""

    def __init__(self, guest):
        self.guest = guest
        self.fd = guest.call(os.open, "/dev/kmsg", os.O_RDONLY | os.O_NONBLOCK)
        guest.call(os.lseek, self.fd, 0, os.SEEK_END)

    def new_messages(self):
        """(priority, text) for each. The priority of a process's message is above LOG_DEBUG."""
        with contextlib.suppress(BlockingIOError):
            while True:
                record = self.guest.call(os.read, self.fd, 8192).decode(errors="replace")
                priority, text = re.match(r"(\d+),[^;]*;(.*)", record).groups()
                yield int(priority), text

    def is_kernels_own(self, complaint):
        return any(fnmatch.fnmatch(str(self.guest.machine), row["machines"])
                   and re.search(row["pattern"], complaint) for row in KERNELS_OWN)

    def check(self):
        """All new messages are printed, for pytest to show if the test has failed."""
        messages = list(self.new_messages())
        print("".join(f"kernel <{priority}> {text}\n" for priority, text in messages), end="")
        warnings = "\n".join(text for priority, text in messages if priority <= syslog.LOG_WARNING)
        ours = [text for text in COMPLAINT.findall(warnings) if not self.is_kernels_own(text)]
        assert not ours, "the kernel complained:\n" + "\n".join(ours)
