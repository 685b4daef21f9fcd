# SPDX-License-Identifier: MIT
"""The OpenCL driver, through the loader."""

import os
import pathlib
import re
import subprocess
import sys

import pytest

from support import daemon as daemons
from support import kernels, paths, render_node, service

HERE = pathlib.Path(__file__).parent
SUBJECTS = ["buffers", "events", "guest", "images", "programs", "shared_memory"]

plain_only = pytest.mark.skipif(paths.SANITIZED, reason="needs a library that is not sanitized")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """What a command prints, with our platform alone. All share one cache of builds."""
    cache = tmp_path_factory.mktemp("cache")

    def run(socket, *command, **env):
        env = {**os.environ, "OCL_ICD_VENDORS": paths.OPENCL_DRIVER, "ZEBIND_SOCKET": socket,
               "XDG_CACHE_HOME": cache, **env}
        result = subprocess.run(command, cwd=HERE, env=env, text=True, timeout=300,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        assert result.returncode == 0, result.stdout
        return result.stdout
    return run


def program(subject):
    return paths.BUILD / f"tests/opencl/test-opencl-{subject}"


def output_of(*command):
    return subprocess.check_output(command, text=True)


@pytest.mark.parametrize("subject", SUBJECTS)
def test_on_a_software_device(run, daemon, subject):
    assert "PASSED" in run(daemon.socket, program(subject))


@pytest.mark.parametrize("build", ["dg2-22", "bmg-26"])
def test_on_a_card_whose_memory_the_processor_cannot_reach(run, tmp_path, build):
    zebin = tmp_path / "kernels.zebin"
    zebin.write_bytes(kernels.compile_source((HERE / "kernels.cl").read_text(), build))
    with daemons.started(env=render_node.environment(build.rpartition("-")[0])) as card:
        for subject in "buffers", "events", "images", "shared_memory":
            run(card.socket, program(subject), KERNELS_ZEBIN=zebin)
        assert render_node.reports(card.log(), "(?:refused|fault)") == []


def test_faults_limits_and_a_lost_daemon(run):
    config = "defaults: {run_time: 2s, default_run_time: 2s, memory: 96MiB}"
    with service.started(config) as limited:
        assert "PASSED" in run(limited.socket, program("failures"), DAEMON_PID=str(limited.pid))


@plain_only
def test_with_no_daemon_there_is_no_platform_and_the_debug_variable_says_why(run):
    assert run("/no/such/socket", "clinfo", "-l") == ""
    assert re.match("zebind: no OpenCL device: .*/no/such/socket",
                    run("/no/such/socket", "clinfo", "-l", ZEBIND_DEBUG="1"))


@plain_only
def test_an_unknown_device_is_explained(run, daemon):
    assert "dg3" in run(daemon.socket, "clinfo", "-l", ZEBIND_DEBUG="1", ZEBIND_DEVICE="dg3")


@plain_only
@pytest.mark.parametrize("target, present, absent", [
    ("tgllp", {"cl_khr_fp16", "cl_intel_subgroups", "cl_khr_mipmap_image"}, {"cl_khr_fp64"}),
    ("bdw", {"cl_khr_3d_image_writes"}, {"cl_khr_mipmap_image"}),
    ("pvc", {"cl_khr_fp64", "cl_intel_subgroup_matrix_multiply_accumulate"},
     {"cl_khr_3d_image_writes"}),
])
def test_identity_and_extensions_follow_the_product(run, daemon, target, present, absent):
    output = run(daemon.socket, "clinfo", "--raw", ZEBIND_DEVICE=target)
    info = dict(re.findall(r"(?m)^\[ZEBIND/0\] +(CL_\w+) +(.*)", output))
    assert (info["CL_DEVICE_VENDOR_ID"], info["CL_DEVICE_TYPE"]) == ("0x8086", "CL_DEVICE_TYPE_GPU")
    assert re.match(r"\d\d\.\d+\.\d+ ", info["CL_DRIVER_VERSION"])
    assert info["CL_DEVICE_NAME"].startswith("Software GPU")
    assert set(info["CL_DEVICE_EXTENSIONS"].split()) & (present | absent) == present


@plain_only
def test_it_needs_and_exports_little():
    def names(option):
        listing = output_of("nm", "--dynamic", option, paths.OPENCL_DRIVER)
        return {line.split()[-1].partition("@")[0] for line in listing.splitlines()}

    needed = re.findall(r"NEEDED +lib(\w+)", output_of("objdump", "-p", paths.OPENCL_DRIVER))
    assert sorted(needed) == ["c", "jansson", "m"]
    assert names("--defined-only") == {"clGetExtensionFunctionAddress", "clGetPlatformInfo",
                                       "clIcdGetPlatformIDsKHR"}
    assert not names("--undefined-only") & {"exit", "_exit", "abort", "raise", "kill", "signal",
                                            "sigaction", "__assert_fail", "json_set_alloc_funcs"}


@plain_only
def test_the_quick_programs():
    subprocess.run([sys.executable, HERE / "programs/run.py", "clinfo", "pyopencl"], check=True,
                   env={**os.environ, "PYTHONPATH": HERE.parent})


@plain_only
def test_in_bubblewrap_with_nothing_but_the_socket(run, daemon):
    if subprocess.run("bwrap --unshare-all --ro-bind / / true", shell=True).returncode != 0:
        pytest.skip("needs bubblewrap, and user namespaces")

    files = {"/usr/bin/clinfo", str(program("programs")), str(paths.OPENCL_DRIVER)}
    files |= set(re.findall(r"(/\S+) \(0x", output_of("ldd", *files)))
    assert not [name for name in files if re.search("libig|ocloc|libdrm", name)]
    sandbox = ["bwrap", "--unshare-all", "--die-with-parent", "--tmpfs", "/tmp", "--chdir", HERE]
    for name in *files, daemon.socket, HERE / "kernels.cl":
        sandbox += ["--ro-bind", name, name]

    assert re.search(r"work group size multiple \(kernel\) +\d+\n",
                     run(daemon.socket, *sandbox, "/usr/bin/clinfo"))
    assert "PASSED" in run(daemon.socket, *sandbox, program("programs"))
