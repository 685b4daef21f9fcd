# SPDX-License-Identifier: MIT
"""io.zebind.compiler, and which compilers the daemon has."""

import os
import struct
import subprocess

import pytest

from support import calls, compiler, kernels, paths, service

SPIRV = (paths.CONFORMANCE / "samples/square.spv").read_bytes()


def compilers_of(client):
    return {device["target"]: device.get("compiler")
            for device in client.call("ListDevices")["devices"]}


@pytest.mark.parametrize("target, version", [("tgllp", "22"), ("bmg", "26")])
def test_the_result_is_what_ocloc_makes_by_itself(target, version):
    source = (paths.ROOT / "examples/matmul/matmul.cl").read_text()
    with service.started(compiler.both_versions()) as running:
        zebin = compiler.build(running.connect(), source.encode(), target, options="-DUNUSED")
    assert zebin == kernels.compile_source(source, f"{target}-{version}", options="-DUNUSED")


def test_headers_are_asked_for_and_the_log_names_each_file(connection):
    files = {"a/outer.h": b'#include "inner.h"\n', "a/inner.h": b"\n#warning here\n"}
    with compiler.Job(connection, files=files) as job:
        _, log = job.start(b"#include <outer.h>\n" + compiler.KERNEL, options="-I a",
                           name="mine.cl").finish()
    assert "In file included from mine.cl:1:" in log and "a/inner.h:2:2: warning: here" in log
    assert "Build succeeded" not in log


@pytest.mark.parametrize("code, fields, field", [
    (kernels.zebin("square"), {}, "code"),
    (SPIRV[:-2], {}, "code"),
    (SPIRV + struct.pack("<I", 9 << 16), {}, "code"),
    (SPIRV, {"constants": [{"id": 7, "value": 1}]}, "constants[0].id"),
    (compiler.KERNEL, {"constants": [{"id": 7, "value": 1}]}, "constants"),
    (compiler.KERNEL, {"output": 2}, "output"),
    (compiler.KERNEL, {"optoins": ""}, "optoins"),
], ids=lambda value: "" if isinstance(value, bytes) else None)
def test_a_mistake_names_its_field(connection, code, fields, field):
    assert calls.invalid_field(compiler.build, connection, code, **fields) == field


def test_limits(connection):
    assert calls.exceeded_limit(compiler.build, connection, b"", options="-w " * 30000) == "options"
    with compiler.Job(connection) as job, calls.memfd() as huge:
        huge.truncate(256 * calls.MIB + 1)
        assert calls.exceeded_limit(job.call, "io.zebind.compiler.Compile",
                                    {"output": 0, "code": 1},
                                    [job.output.fileno(), huge.fileno()]) == "code-size"


def test_spirv_of_the_other_byte_order_is_an_object_as_it_is(connection):
    count = len(SPIRV) // 4
    swapped = struct.pack(f">{count}I", *struct.unpack(f"<{count}I", SPIRV))
    assert compiler.build(connection, swapped, object=True) == SPIRV


def test_a_compiler_describes_itself_and_needs_a_socket(connection):
    with compiler.Job(connection) as job:
        reply = job.call("org.varlink.service.GetInterfaceDescription",
                         {"interface": "io.zebind.compiler"})
        assert reply["description"] == (paths.ROOT / "proto/io.zebind.compiler.varlink").read_text()
        assert calls.invalid_field(job.call, "io.zebind.compiler.Provide") == ""
    with calls.memfd() as file:
        assert calls.invalid_field(connection.call, "OpenCompiler", {"fd": 0},
                                   [file.fileno()]) == "fd"


def test_each_product_gets_the_first_compiler_that_knows_it():
    with service.started(compiler.both_versions()) as running:
        client = running.connect()
        versions = compilers_of(client)
        assert None not in versions.values()
        assert versions["bdw"] == versions["pvc"] != versions["mtl"] == versions["ptl"]
        before = client.call("DescribeCompiler", {"device": "dg2"})

        running.reload(compiler.both_versions().replace("mtl:", "dg2:"))
        calls.wait_until(lambda: compilers_of(client)["dg2"] == versions["mtl"])
        assert client.call("DescribeCompiler", {"device": "dg2"})["id"] != before["id"]


@pytest.mark.parametrize("config, logged", [
    ("compilers: []", "compiling with nothing"),
    ("compilers: [{ocloc: /absent/ocloc}]", "/absent/ocloc: No such file"),
    (f"compilers: [{{ocloc: {paths.INTEL_CURRENT}}}]", "tells no version when it is confined"),
], ids=["none", "missing", "a-script"])
def test_with_no_compiler_zebins_still_run(config, logged):
    with service.started(config) as running:
        client = running.connect()
        assert set(compilers_of(client).values()) == {None} and service.adds_up(client)
        assert logged in running.log()
        for action in (lambda: client.call("DescribeCompiler"), lambda: compiler.Job(client)):
            name, failure = calls.failure(action)
            assert (name, failure["feature"]) == ("Unsupported", "compiler")
            assert "intel-ocloc" in failure["message"]


def test_without_landlock_compiling_is_off(tmp_path):
    path = str(tmp_path / "socket")
    command = ["strace", "-fo", os.devnull, "--seccomp-bpf", "-e", "trace=landlock_create_ruleset",
               "-e", "inject=landlock_create_ruleset:error=ENOSYS",
               paths.ZEBIND, "--socket", path, "--exit-when-idle", "--no-confinement"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True,
                          env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}) as process:
        assert any("listening" in line for line in process.stderr)
        with calls.Client(path) as client:
            _, failure = calls.failure(compiler.Job, client)
            assert "cannot confine a compiler" in failure["message"] and service.adds_up(client)
        assert "compiling is off: to confine the compiler, the kernel needs Landlock" in (
            process.stderr.read())
