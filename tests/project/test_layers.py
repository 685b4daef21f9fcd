"""Each component includes only the ones below it."""

import re

import pytest

from support import paths

MAY_USE = {
    "base": "",
    "proto": "jansson",
    "daemon/hw": "",
    "daemon/zebin": "hw elf dw",
    "daemon/launch": "zebin hw",
    "daemon/batch": "launch zebin hw",
    "daemon/soft": "hw",
    "daemon/device": "proto hw soft drm uv",
    "daemon/core": "proto hw zebin launch batch device uv",
    "daemon/sandbox": "",
    "daemon/compiler": "proto hw core sandbox",
    "daemon/worker": "proto hw zebin launch batch device core sandbox jansson uv",
    "daemon/supervisor": "proto hw jansson uv",
    "client/libzebind": "proto jansson",
    "client/opencl": "libzebind proto",
    "client/zebinctl": "libzebind proto hw zebin soft jansson",
}
LIBRARIES = {"jansson": "jansson.h", "uv": "uv.h", "elf": "libelf.h|gelf.h",
             "dw": "dwarf.h|elfutils/.*", "drm": ".*drm.*"}

# Within a component, each file or folder includes only those before it.
ORDER = {
    "daemon/soft": """bits lines isa watch host gpu space message image router eu walk check place
                      convoy group residents pool streamer walker pipeline registers save_area
                      signals""",
    "daemon/core": """allowance tenant context storage share memory save_area module view
                      recording list builtin terms findings profile diagnosis task portion report
                      watch feeder queue""",
    "daemon/compiler": """trap temporary ocloc request constants caller job igc routines survey
                          main""",
    "daemon/worker": """bounds request registry files buffer copier transfer client_queue ring
                        session commands record submission call intake reply reply_diagnosis reading
                        methods calls inbox connection main""",
    "daemon/supervisor": """rate_limit discard peer setting listener systemd stderr_log config
                            turns ledger refusal process client compilers scheduler child pool
                            status admin supervisor""",
}


@pytest.mark.parametrize("folder", MAY_USE)
def test_includes(folder):
    allowed = {"base", folder.rpartition("/")[2], *MAY_USE[folder].split()}
    used = set()
    for path in (paths.ROOT / folder).rglob("*.[ch]"):
        text = path.read_text()
        used |= {(name, path.name) for name in re.findall(r'#include "([^/"]+)/', text)}
        used |= {(name, path.name) for name, header in LIBRARIES.items()
                 if re.search(f"#include <({header})>", text)}
    assert used and {use for use in used if use[0] not in allowed} == set()


@pytest.mark.parametrize("folder", ORDER)
def test_order_within(folder):
    root = paths.ROOT / folder
    order = ORDER[folder].split()
    parts = set()
    for path in root.rglob("*.[ch]"):
        part = path.relative_to(root).with_suffix("").parts[0]
        parts.add(part)
        included = set(re.findall(f'#include "{root.name}/(\\w+)', path.read_text()))
        assert included <= set(order[:order.index(part) + 1]), path
    assert parts == set(order)


def test_zebinctl_takes_only_the_decoder_from_the_software_gpu():
    text = "".join(path.read_text() for path in (paths.ROOT / "client/zebinctl").rglob("*.[ch]"))
    assert set(re.findall(r'#include "soft/(.*)"', text)) == {"isa/instruction.h"}


def test_the_core_knows_no_varlink():
    text = "".join(path.read_text() for folder in ("core", "device")
                   for path in (paths.ROOT / "daemon" / folder).glob("*.[ch]"))
    assert set(re.findall(r'#include "proto/(.*)"', text)) == {"control.h", "event.h"}
