"""The environment that puts a program on the strict render node of tools/render-node."""

import re

from support import paths

LIBRARY = paths.BUILD / "tools/render-node/librender-node.so"


def environment(product, driver=None, faults="", null=False):
    return {
        "LD_PRELOAD": str(LIBRARY),
        "ASAN_OPTIONS": "verify_asan_link_order=0",
        "RENDER_NODE_PRODUCT": product,
        "RENDER_NODE_FAULTS": faults,
        "RENDER_NODE_REPORT": "1",
        **({"RENDER_NODE_DRIVER": driver} if driver else {}),
        **({"RENDER_NODE_NULL": "1"} if null else {}),
    }


def reports(log, kind):
    """What the node said under one heading: "refused", "fault", "leaked" and so on."""
    return re.findall(rf"render-node: {kind}: (.*)", log)
