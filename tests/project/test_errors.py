# SPDX-License-Identifier: MIT
"""The interface file and the manual list the errors that ERROR_KINDS has.

The library and zebinctl do not compile without a status and an exit code for each.
"""

import re

from support import paths


def find(pattern, path):
    return re.findall(pattern, (paths.ROOT / path).read_text(), re.M)


SUBJECTS = dict(find(r'X\(\w+, "(\w+)", (?:"(\w+)"|NULL)\)', "base/error.h"))
EXIT_CODES = {name.title().replace("_", ""): code
              for name, code in find(r"EXIT_(\w+) = (\d+)", "client/zebinctl/report.h")}


def test_the_interface_declares_each_with_its_subject():
    declared = dict(find(r"^error (\w+) \(([^)]*)\)", "proto/io.zebind.varlink"))
    assert declared and declared.keys() == SUBJECTS.keys()
    for name, subject in SUBJECTS.items():
        required = set(re.findall(r"(\w+): string", declared[name]))
        assert required == {"message", subject} - {""}, name


def test_the_protocols_page_explains_each():
    [table] = find(r"^\| Error \|.*\n((?:\|.*\n)+)", "docs/protocol.md")
    shown = [name for row in table.splitlines() for name in re.findall(r"\w+", row.split("|")[1])]
    assert sorted(shown) == sorted(SUBJECTS)


def test_zebinctls_pages_give_each_exit_code():
    assert dict(find(r"^\| (\d+) \| `(\w+)`", "docs/zebinctl.md")) == {
        code: name for name, code in EXIT_CODES.items()}
    [section] = find(r"^# EXIT STATUS\n([^#]*)", "man/zebinctl.1.scd")
    assert set(re.findall(r"\*(\d+)\*", section)) == {"0", *EXIT_CODES.values()}
