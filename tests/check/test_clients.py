"""Checking, counting and comparing, from zebinctl and from an OpenCL program."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from check import jobs
from support import kernels, paths, service

ARGUMENTS = ["--global", "128", "--local", "64", "{range: 128}", "{count: 128}"]


@pytest.fixture(scope="module")
def socket():
    kernels.require_intel_current()
    with service.started(service.all_compilers("tgllp:")) as running:
        yield running.socket


@pytest.fixture
def zebinctl(socket, tmp_path):
    shutil.copy(jobs.FOLDER / "bugs.cl", tmp_path)

    def run(*words, status=0):
        result = subprocess.run([paths.ZEBINCTL, "--socket", socket, *words], cwd=tmp_path,
                                text=True, capture_output=True, timeout=120)
        assert result.returncode == status, result.stderr
        return json.loads(result.stdout) if "--json" in words else result
    return run


def test_check_compiles_for_lines_and_shows_the_source(zebinctl):
    shown = zebinctl("run", "--check", "bugs.cl", "-k", "write_past_the_end", *ARGUMENTS, status=13)
    assert shown.stderr.startswith("bugs.cl:7: out-of-bounds: work-item (127) of kernel")
    assert "\n    | out[i + 1] = in[i];" in shown.stderr
    assert zebinctl("run", "--check", "--json", "bugs.cl", "-k", "sound",
                    *ARGUMENTS)["findings"] == []


def test_a_fault_is_a_finding_with_check_and_has_an_origin_either_way(zebinctl):
    words = ["run", "--json", "--options=-g", "bugs.cl", "-k", "return_before_a_barrier",
             *ARGUMENTS]
    fault, checked = zebinctl(*words, status=8), zebinctl(*words, "--check", status=13)
    assert (fault["origin"]["file"], fault["origin"]["line"]) == ("bugs.cl", 63)
    assert checked["origin"] == fault["origin"] and checked["error"] == "Findings"
    assert [(f["kind"], f["line"]) for f in checked["findings"]] == [("divergent-barrier", 63)]


def test_with_no_lines_it_says_which_compiler_has_them(zebinctl, tmp_path):
    (tmp_path / "old.zebin").write_bytes(jobs.compiled("bugs.cl", "tgllp-22"))
    checked = ["run", "--check", "old.zebin", "-k", "missing_barrier", *ARGUMENTS]
    for words, status in [(checked, 13),
                          (["run", "--profile", "old.zebin", "-k", "sound", *ARGUMENTS], 0),
                          (["inspect", "--disassemble", "old.zebin"], 0)]:
        assert zebinctl(*words, status=status).stderr.count("ocloc 26.27") == 1


def test_steps_add_up_and_a_job_with_findings_saves_nothing(zebinctl, tmp_path):
    (tmp_path / "job.yaml").write_text("""
source: bugs.cl
buffers: {in: {range: 128}, out: {count: 128, save: out.npy}}
run:
  - {kernel: write_past_the_end, global: 128, args: [in, out]}
  - repeat: 3
    run: [{kernel: write_past_the_end, global: 128, args: [in, out]}]
""")
    result = zebinctl("run", "--json", "--check", "--profile", "job.yaml", status=13)
    (finding,), (kernel,) = result["findings"], result["profile"]
    assert finding["count"] == kernel["dispatches"] == 4
    assert kernel["total"]["global"]["readBytes"] == 4 * 512
    instructions = [line["instructions"] for line in kernel["lines"]]
    assert instructions[0] == max(instructions)
    assert not (tmp_path / "out.npy").exists()


def test_the_profile_has_source_lines_and_no_time(zebinctl):
    shown = zebinctl("run", "--profile", "bugs.cl", "-k", "sound", *ARGUMENTS)
    assert "local 512/8" in shown.stdout and "tile[l] = in[get_global_id(0)];" in shown.stdout
    assert shown.stderr.endswith("Ran on soft-tgllp\n")


def test_several_devices_agree_or_say_where_they_do_not(zebinctl, tmp_path):
    words = ["run", "--json", "--device", "tgllp,bmg", "bugs.cl"]
    agreed = zebinctl(*words, "-k", "sound", *ARGUMENTS)
    assert (agreed["devices"], agreed["differences"]) == (["soft-tgllp", "soft-bmg"], [])

    (difference,) = zebinctl(*words, "-k", "sum_without_atomics", "--global", "32",
                             "{range: 32}", "{count: 4}", status=1)["differences"]
    assert difference == {"device": "soft-bmg", "buffer": "out", "message":
                          "out[0] is 31, but on soft-tgllp 0 (1 of 4 values differ)"}

    (tmp_path / "in.bin").write_bytes(bytes(range(4)) * 32)
    for out in "{count: 4, tolerance: 31}", "{count: 4, expect: 0, tolerance: 31}":
        zebinctl(*words, "-k", "sum_without_atomics", "--global", "32", "{range: 32}", out)
    zebinctl(*words, "-k", "sum_without_atomics", "--global", "32", "@in.bin", "{count: 4}")


def test_disassembly_has_each_instruction_that_a_finding_names(zebinctl):
    zebinctl("compile", "--options=-g", "bugs.cl")
    (finding,) = zebinctl("run", "--json", "--check", "bugs.zebin", "-k", "missing_barrier",
                          *ARGUMENTS, status=13)["findings"]
    words = ["inspect", "--disassemble", "bugs.zebin", "missing_barrier"]
    (kernel,) = zebinctl(*words, "--json")["targets"][0]["kernels"]
    assert {"offset": finding["instructionOffset"], "instruction": finding["instruction"],
            "file": "bugs.cl", "line": 37} in kernel["instructions"]
    assert "illegal" not in zebinctl(*words).stdout
    assert "  bugs.cl:37: int half_way = tile[l / 2];" in zebinctl(*words).stdout


OPENCL_PROGRAM = '''
import numpy as np, pyopencl as cl
queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
program = cl.Program(queue.context, """kernel void twice(global int *data, int distance)
{ data[get_global_id(0) + distance] *= 2; }""").build(cache_dir=False)
whole = cl.Buffer(queue.context, 0, 256)
cl.enqueue_copy(queue, whole, np.zeros(32, "i4"))
for buffer, count, distance in (whole, 32, 0), (whole[:124], 31, 1), (whole, 33, 0):
    program.twice(queue, [count], None, buffer, np.int32(distance)).wait()
    print("ran", flush=True)
'''


@pytest.mark.skipif(paths.SANITIZED, reason="Python cannot load a sanitized library")
def test_an_unmodified_opencl_program(socket):
    def output(**env):
        env = {**os.environ, "OCL_ICD_VENDORS": paths.OPENCL_DRIVER, "ZEBIND_SOCKET": socket, **env}
        lines = subprocess.check_output([sys.executable, "-c", OPENCL_PROGRAM], env=env, text=True,
                                        stderr=subprocess.STDOUT).splitlines()
        return [line for line in lines if not line.startswith(" ")]

    assert output(ZEBIND_CHECK="0") == ["ran"] * 3
    _, stray, _, unwritten, _ = output(ZEBIND_CHECK="1")
    assert stray.startswith("zebind: source.cl:2: out-of-bounds: work-item (30)")
    assert stray.endswith("4 bytes past the end of `data` (124 bytes)")
    assert unwritten.startswith("zebind: source.cl:2: uninitialized: work-item (32)")
