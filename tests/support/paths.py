"""Where the sources and the programs under test are."""

import os
import pathlib

ROOT = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("ZEBIND_BUILD", ROOT / "build")).resolve()
CONFORMANCE = ROOT / "tests/conformance"
ZEBIND = BUILD / "daemon/zebind"
ZEBINCTL = BUILD / "client/zebinctl"
INTEL_CURRENT = ROOT / "tools/intel-current"
INTEL_CURRENT_ROOT = pathlib.Path(os.environ.get("INTEL_CURRENT_ROOT", "/opt/intel-current"))
SANITIZED = os.environ.get("ZEBIND_SANITIZED") == "1"
