# SPDX-License-Identifier: MIT
"""What a compile cannot do to the host, or to other tenants."""

import os
import pathlib
import select
import shutil
import subprocess

import pytest

from support import calls, compiler, paths, service

TARGETS = ["tgllp", "bmg"]


@pytest.fixture(scope="module")
def both():
    with service.started(compiler.both_versions()) as running:
        yield running


@pytest.mark.skipif(paths.SANITIZED, reason="a sanitizer needs /proc")
@pytest.mark.parametrize("target", TARGETS)
def test_a_sandbox_with_no_compiler_runs_source_with_its_own_headers(both, target):
    if subprocess.run("bwrap --unshare-all --ro-bind / / true", shell=True).returncode != 0:
        pytest.skip("needs bubblewrap, and user namespaces")
    command = compiler.sandboxed(paths.ZEBINCTL, pathlib.Path(both.socket).parent, "--socket",
                                 "/run/zebind/first", "run", "-d", target, "headers.yaml")
    result = subprocess.run(command, capture_output=True, text=True)
    assert f"sum is as expected\nRan on soft-{target}" in result.stderr, result.stderr


@pytest.mark.parametrize("target", TARGETS)
def test_a_file_of_the_daemons_stays_unread_and_none_is_written(both, target, tmp_path):
    """The client says that it has no such file, as one in a sandbox would."""
    secret = tmp_path / "secret.h"
    secret.write_text("#error the secret is out\n")
    os.utime(secret, (0, 0))
    os.link(secret, tmp_path / "source.cl")
    libraries_own = next(pathlib.Path("/usr/lib").rglob("*.h"))  # which Landlock would allow
    source = "".join(f"#if __has_include({name})\n#error found\n#include {name}\n#endif\n"
                     for name in [f'"{secret}"', "<secret.h>", f'"../..{secret}"',
                                  f'"{libraries_own}"'])
    options = (f"-I {tmp_path} -g -s {tmp_path}/source.cl -dump-opt-llvm={tmp_path}/dump "
               f"-igc_opts 'ShaderDumpEnable=1,DumpToCustomDir={tmp_path}/'")

    with compiler.Job(both.connect(), target) as job:
        zebin, log = job.start(source.encode() + compiler.KERNEL, options=options,
                               name=f"{tmp_path}/source.cl").finish()
    assert str(secret) in job.wanted and str(libraries_own) in job.wanted
    assert b"is out" not in zebin + log.encode()
    assert secret.stat().st_atime == 0 and len(os.listdir(tmp_path)) == 2

    name, failure = calls.failure(compiler.build, both.connect(), f'#include "{secret}"'.encode(),
                                  target)
    assert name == "BuildFailed" and "file not found" in failure["message"]


@pytest.mark.parametrize("option", ["-include /etc/passwd", "@/etc/passwd", "-o /tmp/zebin",
                                    "-Xclang -load"])
def test_options_that_name_files_are_refused(both, option):
    field = calls.invalid_field(compiler.build, both.connect(), compiler.KERNEL, options=option)
    assert field == "options"


def test_a_compiler_that_is_taken_over_has_nothing(tmp_path):
    """rogue-ocloc passes the survey, and reports on its attempts in place of compiling."""
    ocloc = shutil.copy(paths.BUILD / "tests/compiler/rogue-ocloc", tmp_path)
    (tmp_path / "secret").write_text("secret")
    with service.started(f"compilers: [{{ocloc: {ocloc}}}]") as running:
        _, failure = calls.failure(compiler.build, running.connect(), compiler.KERNEL,
                                   options=str(tmp_path))
    outcomes = dict(line.split(": ") for line in failure["log"].splitlines())
    assert outcomes.pop("read a library") == "done"
    assert len(outcomes) == 11 and set(outcomes.values()) == {"refused"}, outcomes


@pytest.mark.parametrize("limits, code, error, detail", [
    ("compile_time: 1s", compiler.ENDLESS, "TimedOut", "limit of 1 s"),
    ("compile_memory: 100MiB", compiler.HUNGRY, "LimitExceeded", "compile-memory"),
    ("memory: 100MiB", compiler.HUNGRY, "LimitExceeded", "'memory'"),
    ("compiles: 1", compiler.CRASHING, "CompilerCrashed", "crashed on this code for tgllp"),
], ids=["endless", "hungry", "past-the-tenants-memory", "crashing"])
def test_a_bad_compile_costs_one_call(limits, code, error, detail):
    with service.started(f"tenants: [{{socket: SECOND, strikes: 1, {limits}}}]") as running:
        other, client = running.connect(), running.connect(second=True)
        gate = service.start_held_run(other)
        with compiler.Job(client) as job:
            job.start(code)
            assert service.adds_up(client) and service.adds_up(running.connect())
            name, failure = calls.failure(job.finish)
        assert name == error and detail in str(failure)

        gate.open()
        assert other.outcome() == "ok" and service.adds_up(client)
        calls.wait_until(lambda: running.tenant(second=True)["compilers"] == 0)
        tenant = running.tenant(second=True)
        assert tenant["strikes"] == tenant["crashes"] == 0
        assert tenant["leasedBytes"] < calls.MIB * 64


def processes_of(running):
    """Each compiler, and its ocloc."""
    return [(pid, ocloc) for pid in service.children(running.pid)
            for ocloc in service.children(pid)]


def test_compiles_past_the_limit_wait_and_closing_cancels():
    with service.started("defaults: {compiles: 2}") as running:
        client = running.connect()
        with (compiler.Job(client) as first, compiler.Job(client) as second,
              compiler.Job(client) as third):
            first.start(compiler.ENDLESS), second.start(compiler.ENDLESS)
            third.start(compiler.KERNEL)
            assert compiler.answer_of(client, compiler.build(running.connect(second=True),
                                                             compiler.KERNEL)) == 42
            assert running.tenant()["compilers"] == 2
            assert not select.select([third.socket], [], [], 0)[0]

            for job in (first, second):
                job.socket.settimeout(0.3)
                pytest.raises(TimeoutError, job.finish)
            first.socket.close()
            assert compiler.answer_of(client, third.finish()[0]) == 42

            calls.wait_until(lambda: len(processes_of(running)) == 1)
            [(_, ocloc)] = processes_of(running)
            assert service.process_fields(ocloc)["CapEff"].strip("0") == ""
            client.socket.close()
            second.socket.settimeout(60)
            pytest.raises(ConnectionError, second.finish)
            calls.wait_until(lambda: not os.path.exists(f"/proc/{ocloc}/fd/1"))


def test_too_many_waiting_compiles_are_refused():
    with service.started("defaults: {compiles: 1}") as running:
        client = running.connect()
        for _ in range(1 + 256):
            running.clients.enter_context(compiler.Job(client))
        assert calls.exceeded_limit(compiler.Job, client) == "compiles"
