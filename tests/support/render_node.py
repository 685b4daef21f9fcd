"""The environment that puts a program on the strict render node of tools/render-node."""

import collections
import re

from support import paths

LIBRARY = paths.BUILD / "tools/render-node/librender-node.so"

Traffic = collections.namedtuple("Traffic", "read written")


def environment(product, driver=None, faults="", null=False, meter=False):
    return {
        "LD_PRELOAD": str(LIBRARY),
        "ASAN_OPTIONS": "verify_asan_link_order=0",
        "RENDER_NODE_PRODUCT": product,
        "RENDER_NODE_FAULTS": faults,
        "RENDER_NODE_REPORT": "1",
        **({"RENDER_NODE_DRIVER": driver} if driver else {}),
        **({"RENDER_NODE_NULL": "1"} if null else {}),
        **({"RENDER_NODE_METER": "1"} if meter else {}),
    }


def reports(log, kind):
    """What the node said under one heading: "refused", "fault", "leaked" and so on."""
    return re.findall(rf"render-node: {kind}: (.*)", log)


def traffic(log):
    """The bytes of a card's memory that the CPU read and wrote, over all the workers that have
    ended. It needs `meter=True`. A worker says so just before it says "leaked"."""
    counts = [re.findall(r"\d+", line) for line in reports(log, "metered")]
    assert counts, "no metered process has closed the node"
    return Traffic(*(sum(map(int, column)) for column in zip(*counts)))
