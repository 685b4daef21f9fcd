import base64
import functools
import json
import os
import re
import subprocess

import pytest

from support import calls, kernels, model, paths

LIBRARY = paths.BUILD / "client/libzebind/libzebind.so"
PROGRAMS = [path.stem.replace("test_", "test-library-")
            for path in sorted(paths.ROOT.glob("tests/client/library/test_*.c"))]


def symbols(option):
    listing = subprocess.check_output(["nm", "--dynamic", option, LIBRARY], text=True)
    return {line.split()[-1] for line in listing.splitlines()}


def declared_functions(pattern="zebind*.h"):
    headers = "".join(path.read_text() for path in paths.ROOT.glob(f"client/libzebind/{pattern}"))
    return set(re.findall(r"(?m)^(?!typedef)[a-z].*?\b(zebind_\w+)\(", headers))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("library")
    source = (paths.ROOT / "tests/client/kernels.cl").read_text()
    (made / "k.zebin").write_bytes(kernels.compile_source(source))
    (made / "worker.zebin").write_bytes(calls.zebin())
    (made / "square.zebin").write_bytes(kernels.zebin("square"))
    (made / "newer.zebin").write_bytes(kernels.zebin("square").replace(b"'1.20'", b"'1.99'"))
    return made


@pytest.fixture(scope="module")
def run_program(daemon, folder):
    """Runs one of PROGRAMS, once, and gives the library's functions that it called."""
    @functools.cache
    def run(name):
        program = paths.BUILD / "tests/client" / name
        env = {**os.environ, "ZEBIND_SOCKET": daemon.socket, "LD_BIND_NOW": "",
               "LD_DEBUG": "bindings", "LD_DEBUG_OUTPUT": name}
        result = subprocess.run([program], cwd=folder, env=env, text=True, capture_output=True,
                                timeout=300)
        assert result.returncode == 0, result.stdout + result.stderr
        log = "".join(path.read_text() for path in folder.glob(f"{name}.*"))
        return set(re.findall(rf"binding file {re.escape(str(program))} .* `(zebind_\w+)'", log))
    return run


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_library_as_a_program_uses_it(run_program, name):
    assert run_program(name)


@pytest.mark.skipif(paths.SANITIZED, reason="ThreadSanitizer cannot be mixed with the others")
def test_its_threads_do_not_race(daemon, folder):
    # Older runtimes cannot start where the kernel randomises many address bits.
    command = ["setarch", "--addr-no-randomize", paths.BUILD / "tests/client/test-library-races"]
    result = subprocess.run(command, cwd=folder, env={**os.environ, "ZEBIND_SOCKET": daemon.socket},
                            text=True, capture_output=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr


def test_every_function_is_called_by_those_tests(run_program):
    assert declared_functions().difference(*map(run_program, PROGRAMS)) == set()


def test_it_exports_just_the_headers_with_versions():
    exported = symbols("--defined-only") - {"ZEBIND_1", "ZEBIND_2"}
    assert {re.fullmatch(r"(\w+)@@ZEBIND_\d", name)[1] for name in exported} == declared_functions()
    assert {name[:-len("@@ZEBIND_1")] for name in exported if name.endswith("_1")} <= (
        declared_functions("zebind.h"))


def test_it_has_no_way_to_print_exit_or_set_janssons_allocator():
    used = {name.partition("@")[0] for name in symbols("--undefined-only")}
    assert not used & {"exit", "_exit", "abort", "stdout", "stderr", "printf", "puts", "write",
                       "json_set_alloc_funcs"}


class ThroughLibrary:
    """The model's calls, made by library/drive_model.c."""

    def __init__(self, driver):
        self.driver = driver

    def exchange(self, batch):
        print(json.dumps(batch), file=self.driver.stdin, flush=True)
        return json.loads(self.driver.stdout.readline())

    def prepare(self, job):
        return self.exchange([("Prepare", job)])[0][3]

    def answers(self, batch):
        return [(outcome, printed, {name: base64.b64decode(text) for name, text in read.items()})
                for outcome, printed, read, _ in self.exchange(batch)]


@pytest.mark.parametrize("seed", range(3))
def test_a_pipeline_is_its_calls_in_turn(daemon, folder, seed):
    command = [paths.BUILD / "tests/client/drive-model", "worker.zebin", str(model.X_BYTES)]
    with subprocess.Popen(command, cwd=folder, env={**os.environ, "ZEBIND_SOCKET": daemon.socket},
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as driver:
        model.check(ThroughLibrary(driver), seed)
    assert driver.returncode == 0
