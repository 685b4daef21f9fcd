"""Each component includes only the ones below it."""

import re

import pytest

from support import paths

MAY_USE = {
    "base": "",
    "proto": "jansson",
    "daemon/hw": "",
    "daemon/zebin": "hw elf",
    "daemon/launch": "zebin hw",
    "daemon/batch": "launch zebin hw",
    "daemon/soft": "hw",
    "daemon/device": "hw soft drm uv",
    "daemon/worker": "proto hw zebin launch batch device jansson uv",
    "daemon/supervisor": "proto jansson uv",
    "client/libzebind": "proto jansson",
    "client/zebinctl": "libzebind proto zebin jansson",
}
LIBRARIES = {"jansson": "jansson.h", "uv": "uv.h", "elf": "libelf.h|gelf.h", "drm": ".*drm.*"}


@pytest.mark.parametrize("folder", MAY_USE)
def test_includes(folder):
    allowed = {"base", folder.rpartition("/")[2], *MAY_USE[folder].split()}
    used = set()
    for path in (paths.ROOT / folder).rglob("*.[ch]"):
        text = path.read_text()
        used |= {(name, path.name) for name in re.findall(r'#include "([^/"]+)', text)}
        used |= {(name, path.name) for name, header in LIBRARIES.items()
                 if re.search(f"#include <({header})>", text)}
    assert used and {use for use in used if use[0] not in allowed} == set()
