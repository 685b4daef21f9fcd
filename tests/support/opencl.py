"""Run jobs through Intel's OpenCL driver on the strict render node.

A job is a conformance case's "run". A build's compiler picks the driver of the same release.
"""

import base64
import json
import os
import subprocess
import sys

import pytest

from support import kernels, paths, render_node

DRIVER = "usr/lib/x86_64-linux-gnu/intel-opencl/libigdrcl.so"
DRIVER_SETTINGS = {
    "NEOReadDebugKeys": "1",
    # Otherwise the driver submits one endless ring on xe, and feeds it with no ioctl.
    "EnableDirectSubmission": "0",
    # On Xe3p it would ask for groups of queues, which the render node does not have.
    "ContextGroupSize": "0",
    # On cri it would pass every call on to Level Zero, which has no non-uniform groups.
    "EnableLEO": "0",
    # The software GPU has no copy engine, and no tiled surfaces.
    "EnableBlitterOperationsSupport": "0",
    "EnableBlitterForEnqueueOperations": "0",
    "ForceLinearImages": "1",
    "NEO_CACHE_PERSISTENT": "0",
}


def run_all(jobs, build, env=None, driver=None, null=False, timeout=600):
    """Yield the result of each (zebin, job), as Connection.run gives it, or {"error": text}.

    One process takes them all, until one fails, since that may have cost it its context.
    """
    target, compiler = build.rsplit("-", 1)
    command = [sys.executable, "-I", os.path.join(os.path.dirname(__file__), "opencl_host.py")]
    root = "/"
    if compiler == "22" and paths.INTEL_22_ROOT:
        pytest.skip("needs Intel's driver 22.43, which cannot be borrowed as its tools are")
    if compiler != "22":
        kernels.require_intel_current()
        command, root = [paths.INTEL_CURRENT, *command], paths.INTEL_CURRENT_ROOT
    env = {**os.environ, **render_node.environment(target, driver, null=null), **DRIVER_SETTINGS,
           "OCL_ICD_VENDORS": os.path.join(root, DRIVER), **(env or {})}
    lines = [json.dumps({**job, "zebin": base64.b64encode(zebin).decode()}) for zebin, job in jobs]

    while lines:
        host = subprocess.run(command, input="\n".join(lines), env=env, timeout=timeout,
                              capture_output=True, text=True, errors="replace")
        results = [json.loads(line) for line in host.stdout.splitlines()]
        if len(results) < len(lines) and not any("error" in result for result in results):
            results.append({"error": f"the program ended with status {host.returncode}"})
        if "error" in results[-1]:
            results[-1]["error"] += "\n" + host.stderr[-1000:]
        for result in results:
            buffers = result.get("buffers", {})
            yield {**result, "buffers": {k: base64.b64decode(v) for k, v in buffers.items()}}
        del lines[:len(results)]


def dump(zebin, job, build, folder, env=None, driver=None):
    """Write what the driver submits for a job to folder/NNNN/, one submission a dispatch.

    No kernel runs, and images are left unfilled.
    """
    env = {"RENDER_NODE_DUMP": str(folder), **(env or {})}
    [result] = run_all([(zebin, {**job, "read": []})], build, env, driver, null=True)
    assert "error" not in result, result["error"]
