# SPDX-License-Identifier: MIT
"""zebinctl's compiling, and libzebind's cache."""

import json
import os
import shutil
import subprocess

import pytest

from support import calls, compiler, paths, service

ONE_LINE = "--quiet", "--global", "1", "{count: 1}"


@pytest.fixture(scope="module")
def running():
    with service.started() as started:
        yield started


@pytest.fixture
def zebinctl(zebinctl, running, tmp_path):
    (tmp_path / "answer.cl").write_bytes(compiler.KERNEL)
    zebinctl.cache = tmp_path / "cache/zebind"
    zebinctl.env.update(ZEBIND_SOCKET=running.socket, XDG_CACHE_HOME=str(zebinctl.cache.parent))
    return zebinctl


def compiles(running):
    return sum(tenant["compiles"] for tenant in running.status()["tenants"])


def test_the_cache_is_used_until_anything_changes(zebinctl, running):
    def run(*words):
        """The sum, and whether a compiler was started."""
        before = compiles(running)
        output = zebinctl("run", "job/main.cl", *ONE_LINE, "--options",
                          '-Iplain -I"with space" -DFOLDER=computed ' + " ".join(words)).stdout
        return int(output.split()[1]), compiles(running) > before

    job = shutil.copytree(compiler.HEADERS_JOB, zebinctl.folder / "job")
    assert [run(), run()] == [(54321, True), (54321, False)]

    header = job / "with space/spaced.h"
    times = header.stat()
    header.write_text(header.read_text().replace("4000", "5000"))
    os.utime(header, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert [run(), run()] == [(55321, True), (55321, False)]

    (job / "plain/spaced.h").write_text("#define SPACED 6000")  # which comes earlier in the search
    assert run() == (56321, True)
    assert run("-DMORE") == (56321, True)
    assert run() == (56321, False)


def test_a_damaged_entry_costs_a_compile(zebinctl, running):
    zebinctl("run", "answer.cl", *ONE_LINE)
    [entry] = zebinctl.cache.iterdir()
    whole = entry.read_bytes()
    for damaged in (b"", whole[:-1], whole[:999] + bytes([whole[999] ^ 1]) + whole[1000:]):
        entry.write_bytes(damaged)
        assert zebinctl("run", "answer.cl", *ONE_LINE).stdout == "out: 42\n"
        assert entry.read_bytes() == whole


def test_many_processes_share_a_bounded_cache(zebinctl):
    zebinctl.cache.mkdir(parents=True)
    (zebinctl.cache / "not-ours").write_text("")
    for number in range(4100):
        entry = zebinctl.cache / f"{number:032x}"
        entry.touch()
        os.truncate(entry, (number >= 4097) * 200 << 20)
        os.utime(entry, (number, number))

    def names():
        return sorted(path.name for path in zebinctl.cache.iterdir())

    processes = [zebinctl.start("run", "answer.cl", *ONE_LINE, stdout=subprocess.PIPE)
                 for _ in range(3)]
    assert {process.communicate()[0] for process in processes} == {b"out: 42\n"}
    assert names()[:2] == [f"{4098:032x}", f"{4099:032x}"] and len(names()) == 4

    for number in range(4098):
        (zebinctl.cache / f"{number:032x}").touch()
    zebinctl("compile", "answer.cl", "--device", "dg2")
    assert len(names()) == 4096 + 1 and "not-ours" in names()


def test_compile_writes_the_name_asked_for(zebinctl):
    assert "Saved answer.zebin, for tgllp" in zebinctl("compile", "answer.cl").stderr
    zebinctl("compile", "answer.cl", "-o", "no suffix", "-d", "soft-tgllp")
    zebin = (zebinctl.folder / "answer.zebin").read_bytes()
    assert (zebinctl.folder / "no suffix").read_bytes() == zebin
    assert zebinctl("compile", "answer.cl", "-o", "-", text=False).stdout == zebin
    assert zebinctl("run", "answer.zebin", *ONE_LINE).stdout == "out: 42\n"

    zebinctl("compile", "answer.cl", "-o", "./answer.cl", status=2)
    zebinctl("compile", "answer.cl", "-d", "tgllp,dg3", status=5)
    failure = json.loads(zebinctl("compile", "answer.cl", "--json", "--options", "-Dout=", status=4)
                         .stdout)
    assert "answer.cl:1:" in failure["compilerOutput"]
    assert (zebinctl.folder / "answer.zebin").read_bytes() == zebin


def test_several_products_make_an_archive(zebinctl):
    result = zebinctl("compile", "answer.cl", "--json", "-o", "all.ar", "-d", "dg2,tgllp:rkl")
    assert json.loads(result.stdout) == {"saved": "all.ar", "targets": ["tgllp", "rkl", "dg2"]}
    listed = subprocess.check_output(["ar", "tO", "all.ar"], cwd=zebinctl.folder, text=True)
    members = dict(line.split() for line in listed.splitlines() if not line.startswith("pad_"))
    assert list(members) == ["64.12.0.0", "64.12.1.0", "64.12.55.8"]
    assert all(int(offset, 16) % 8 == 0 for offset in members.values())
    for target in ("rkl", "dg2"):
        assert zebinctl("run", "all.ar", "-d", target, *ONE_LINE).stdout == "out: 42\n"


def test_several_sources_are_linked(zebinctl):
    caller = b"uint f(void);" + compiler.KERNEL.replace(b"42", b"f()")
    (zebinctl.folder / "a.cl").write_bytes(caller)
    (zebinctl.folder / "b.cl").write_text("uint f(void) { return N; }")
    zebinctl("compile", "a.cl", "b.cl", "--options", "-DN=7")
    assert zebinctl("run", "a.zebin", *ONE_LINE).stdout == "out: 7\n"


def test_spirv_runs_with_its_constants(zebinctl):
    def run(constants, **options):
        return zebinctl("run", "k.spv", "-g1", "{type: ulong, count: 5}", "--constants", constants,
                        **options)

    subprocess.run(["spirv-as", "--target-env", "spv1.0", "-o", zebinctl.folder / "k.spv",
                    paths.ROOT / "tests/compiler/constants.spvasm"], check=True)
    assert run("{2: 7}").stdout.split()[1:] == ["10", "7", "30", "40", "1"]
    assert run("{1: -1, 2: -2, 3: 0xfedcba9876543210, 4: {float: 2.5}, 5: false}").stdout.split()[
        1:] == ["255", str(2**32 - 2), str(0xfedcba9876543210), "2", "0"]
    assert "256 does not fit the 8 bits" in run("{1: 256}", status=3).stderr
    assert "no specialisation constant 6" in run("{6: 1}", status=3).stderr
    assert "such as {float: 1.5}" in run("{4: 2.0}", status=3).stderr


def test_the_clients_own_ocloc_still_works(zebinctl, running):
    before = compiles(running)
    zebinctl.env["ZEBIND_OCLOC"] = shutil.which("ocloc")
    zebinctl("run", compiler.HEADERS_JOB / "headers.yaml")
    assert zebinctl("run", paths.CONFORMANCE / "samples/square.spv", "-g1", "[3]", "{count: 1}",
                    "1").stdout == "out: 9\n"
    zebinctl.env["ZEBIND_OCLOC"] = "absent"
    assert "cannot run absent" in zebinctl("run", "answer.cl", *ONE_LINE, status=12).stderr
    assert compiles(running) == before


def test_it_is_also_tried_when_the_daemon_has_none(zebinctl):
    with service.started("compilers: []") as bare:
        zebinctl.env["ZEBIND_SOCKET"] = bare.socket
        assert " none " in zebinctl("devices", "-d", "tgllp").stdout
        assert zebinctl("run", "answer.cl", *ONE_LINE).stdout == "out: 42\n"
        zebinctl.env["PATH"] = ""
        assert "intel-ocloc" in zebinctl("run", "answer.cl", *ONE_LINE, status=12).stderr


def test_a_compile_that_loses_its_connection_says_so(zebinctl, running):
    (zebinctl.folder / "endless.cl").write_bytes(compiler.ENDLESS)
    before = compiles(running)
    with zebinctl.start("compile", "endless.cl") as process:
        calls.wait_until(lambda: compiles(running) > before)
        running.admin("Kill", pid=process.pid)
    assert process.returncode == 11 and not list(zebinctl.folder.glob("*endless.z*"))
