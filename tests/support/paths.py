"""Where the sources and the programs under test are."""

import os
import pathlib

ROOT = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("ZEBIND_BUILD", ROOT / "build")).resolve()
CONFORMANCE = ROOT / "tests/conformance"
ZEBIND = BUILD / "daemon/zebind"
ZEBINCTL = BUILD / "client/zebinctl"
OPENCL_DRIVER = BUILD / "client/opencl/libzebind-opencl.so.1"
INTEL_CURRENT = ROOT / "tools/intel-current"
INTEL_CURRENT_ROOT = pathlib.Path(os.environ.get("INTEL_CURRENT_ROOT", "/opt/intel-current"))
SANITIZED = os.environ.get("ZEBIND_SANITIZED") == "1"
# Debian 12's files, where the tests run on another release.
INTEL_22_ROOT = os.environ.get("INTEL_22_ROOT")


def intel_22(program):
    """The command for one of Intel's tools in the version of Debian 12."""
    if not INTEL_22_ROOT:
        return [program]
    libraries = f"{INTEL_22_ROOT}/usr/lib/x86_64-linux-gnu"
    return [f"{libraries}/ld-linux-x86-64.so.2", "--library-path", libraries,
            f"{INTEL_22_ROOT}/usr/bin/{program}"]
