"""Run piglit's OpenCL program tests on the software GPU.

piglit-known.tsv lists the failures that are the compiler's or piglit's own. Its columns are a build
pattern, a case pattern (matched with "FILE" and with "FILE: test name") and the evidence.
"""

import argparse
import fnmatch
import pathlib
import subprocess
import sys

from conformance import from_piglit
from support import conformance, daemon, paths


def make_suite(suite, builds):
    tests = pathlib.Path("/usr/lib").glob("*/piglit/tests/cl/program/execute/**/*")
    from_piglit.write_cases(sorted(t for t in tests if t.suffix in (".cl", ".program_test")),
                            suite / "cases")
    subprocess.run([sys.executable, paths.CONFORMANCE / "compile.py", suite / "cases",
                    "--builds", builds, "--keep", suite / "keep"], check=True)


def is_known(case):
    lines = (paths.CONFORMANCE / "piglit-known.tsv").read_text().splitlines()
    rows = [line.split("\t") for line in lines if line and not line.startswith("#")]
    names = case.name, f"{case.name}: {case.content['about']}"
    return any(fnmatch.fnmatch(case.build, builds) and fnmatch.filter(names, pattern)
               for builds, pattern, _ in rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--builds", default="skl-22,tgllp-22,dg2-26,bmg-26")
    parser.add_argument("--suite", type=pathlib.Path, default=paths.BUILD / "piglit",
                        help="where the converted and compiled tests are kept")
    options = parser.parse_args()
    make_suite(options.suite, options.builds)

    passed = failed = known = 0
    with daemon.started() as running:
        for build in options.builds.split(","):
            for case in conformance.cases(build, suite=options.suite):
                if not (problem := conformance.attempt(running, case)):
                    passed += 1
                elif is_known(case):
                    known += 1
                else:
                    failed += 1
                    print(f"FAIL {build}/{case.name}: {case.content['about']}: {problem[:300]}")
    print(f"{passed} passed, {failed} failed, {known} known to be the compiler's or piglit's")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
