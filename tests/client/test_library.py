import re
import subprocess

from support import paths

LIBRARY = paths.BUILD / "client/libzebind/libzebind.so"


def symbols(option):
    listing = subprocess.check_output(["nm", "--dynamic", option, LIBRARY], text=True)
    return {line.split()[-1] for line in listing.splitlines()}


def test_the_library_as_a_program_uses_it(zebinctl):
    result = subprocess.run([paths.BUILD / "tests/client/test-library"], cwd=zebinctl.folder,
                            env=zebinctl.env, text=True, capture_output=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr


def test_it_exports_just_the_header_with_versions():
    header = (paths.ROOT / "client/libzebind/zebind.h").read_text()
    declared = re.findall(r"(?m)^(?!typedef)[a-z].*?\b(zebind_\w+)\(", header)
    assert symbols("--defined-only") == {"ZEBIND_1", *(f"{name}@@ZEBIND_1" for name in declared)}


def test_it_has_no_way_to_print_or_exit():
    used = {name.partition("@")[0] for name in symbols("--undefined-only")}
    assert not used & {"exit", "_exit", "abort", "stdout", "stderr", "printf", "puts", "write"}
