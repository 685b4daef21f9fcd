"""zebinctl's commands, options and exit codes."""

import json
import os
import pty
import re
import signal
import subprocess

import pytest

from support import daemon as daemons
from support import kernels, paths, zebin_file

SAMPLES = paths.CONFORMANCE / "samples"
SPIN = """buffers: {flag: {count: 1, save: flag.bin}}
run: [{kernel: greet, global: 1, args: [1]}, {kernel: spin, global: 1, args: [flag]}]"""
ONE_LINE = "--global", "1", "[3]", "{count: 1}", "1"


@pytest.mark.parametrize("words, status, name", [
    (["rnu"], 2, "Usage"),
    (["devices", "--timeout", "1"], 2, "Usage"),
    (["run", "square.zebin"], 2, "Usage"),
    (["run", SAMPLES / "square-patchtokens-skl-22.bin", *ONE_LINE], 4, "InvalidZebin"),
    (["run", "square.zebin", "--device", "dg2", *ONE_LINE], 4, "InvalidZebin"),
    (["run", "square.zebin", "--device", "dg3", *ONE_LINE], 5, "NoSuchDevice"),
    (["run", "square.zebin", "--require-hardware", *ONE_LINE], 5, "NoSuchDevice"),
    (["run", "k.zebin", "-k", "stray", "-g", "1", "0x7000000000"], 8, "Fault"),
    (["run", "k.zebin", "-k", "spin", "-g", "1", "[0]", "--timeout", "50ms"], 9, "TimedOut"),
    (["devices", "--socket", "absent"], 11, "Connection"),
    (["run", "absent.yaml"], 12, "System"),
])
def test_each_class_of_error_has_its_exit_code(zebinctl, words, status, name):
    plain = zebinctl(*words, status=status)
    assert plain.stdout == "" and "zebinctl: " in plain.stderr
    error = json.loads(zebinctl(*words, "--json", status=status).stdout)
    assert (error["error"], error["exitCode"]) == (name, status)


def test_a_job_from_standard_input_with_json_out(zebinctl):
    job = "zebin: k.zebin\nrun: [{kernel: greet, global: 1, args: [7]}]"
    result = json.loads(zebinctl("run", "-", "--json", input=job).stdout)
    assert result["device"] == "soft-tgllp" and result["printf"] == "hello 7 \x1b[31m\n"
    assert [(d["kernel"], d["local"]) for d in result["dispatches"]] == [("greet", [1])]
    assert [hint["code"] for hint in result["hints"]] == ["group-size-chosen"]


def test_quiet_leaves_only_data(zebinctl):
    result = zebinctl("run", "-q", "square.zebin", *ONE_LINE)
    assert result.stdout.endswith(": 9\n") and result.stderr == ""


def test_a_private_daemon_needs_nothing_and_leaves_nothing(zebinctl, tmp_path_factory):
    temporary = tmp_path_factory.mktemp("t")
    zebinctl.env.update(ZEBIND_SOCKET="absent", TMPDIR=str(temporary))
    assert zebinctl("--private", "run", "square.zebin", *ONE_LINE).stdout.endswith(": 9\n")
    assert not os.listdir(temporary)


def test_a_terminal_gets_printf_then_progress_and_ctrl_c_cancels(zebinctl):
    ours, theirs = pty.openpty()
    job = zebinctl.write_job(SPIN)
    before = sorted(os.listdir(zebinctl.folder))
    with zebinctl.start("run", job, stdout=theirs, stderr=theirs,
                        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        os.close(theirs)
        seen = b""
        while b"hello" not in seen or b"Running spin, dispatch 2 of 2" not in seen:
            seen += os.read(ours, 4096)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    os.close(ours)
    assert b"hello 1 \\x1b[31m" in seen and sorted(os.listdir(zebinctl.folder)) == before


def test_a_full_standard_output_is_an_error(zebinctl):
    with open("/dev/full", "w") as full:
        assert zebinctl.start("devices", stdout=full, stderr=subprocess.DEVNULL).wait() == 12


def closing(*descriptors):
    return lambda: [os.close(fd) for fd in descriptors]


@pytest.mark.parametrize("private", [[], ["--private"]])
@pytest.mark.parametrize("closed", [(0,), (1,), (2,), (1, 2), (0, 1, 2)])
def test_closed_standard_descriptors_leave_files_alone(zebinctl, closed, private):
    job = "run: [{kernel: add, global: 1, args: [[1], {count: 1, save: out.bin}, 2]}]"
    zebinctl.run(job, *private, preexec_fn=closing(*closed))
    assert (zebinctl.folder / "out.bin").read_bytes() == b"\3\0\0\0"


@pytest.mark.parametrize("closed, job", [
    (1, "run: [{kernel: twice, global: 1, args: [{count: 1, save: out.bin, print: true}]}]"),
    (1, "run: [{kernel: greet, global: 1, args: [1]}]"),
    (1, "run: [{kernel: twice, global: 1, args: [{count: 1, save: '-'}]}]"),
    (0, "run: [{kernel: twice, global: 1, args: [{file: '-'}]}]"),
])
def test_data_for_a_closed_descriptor_is_an_error(zebinctl, closed, job):
    assert "Bad file descriptor" in zebinctl.run(job, preexec_fn=closing(closed), status=12).stderr
    assert not (zebinctl.folder / "out.bin").exists()


def test_the_daemon_cannot_print_to_a_closed_descriptor_either():
    result = subprocess.run([paths.ZEBIND, "--check-config", "--config", os.devnull], text=True,
                            stderr=subprocess.PIPE, preexec_fn=closing(1))
    assert result.returncode == 1 and "cannot write to standard output" in result.stderr


@pytest.mark.parametrize("size", ["0", "4x0", "0,4", "0x4x4"])
def test_an_empty_range_runs_nothing(zebinctl, size):
    result = zebinctl("run", "k.zebin", "-k", "twice", "-g", size, "[3]", "--json")
    assert json.loads(result.stdout)["buffers"] == {"data": [3]}


def test_a_kernels_name_may_be_very_long(zebinctl):
    name = "_ZTS" + "N4Grid5LayerI" * 50_000 + "E"
    shown = f"{name[:65]}...{name[-32:]}"
    path = zebinctl.folder / "k.zebin"
    path.write_bytes(zebin_file.with_kernel_renamed(path.read_bytes(), "twice", name))

    job = f"run: [{{kernel: {name}, global: 2, args: [[1, 2]], repeat: 2}}]"
    assert zebinctl.results(job) == {"data": [4, 8]}
    assert "WALKER" in zebinctl("explain", "job.yaml").stdout
    assert zebinctl("run", "k.zebin", "-k", shown, "-g", "1", "[3]").stdout == "data: 6\n"
    assert f"kernel {shown}(float* data)" in zebinctl("inspect", "k.zebin").stdout
    assert name in zebinctl("inspect", "k.zebin", "--json").stdout
    for mistake, cause in [("local: 3, args: [[1]]", "non-uniform"), ("args: []", "is missing")]:
        stderr = zebinctl.run(f"run: [{{kernel: {name}, global: 2, {mistake}}}]", status=3).stderr
        assert shown in stderr and cause in stderr


@pytest.mark.parametrize("build, known", [("tgllp-22", False), ("tgllp-26", True)])
def test_inspect_does_not_guess_at_spills(zebinctl, build, known):
    (zebinctl.folder / "spill.zebin").write_bytes(kernels.zebin("spill_large", build))
    described = json.loads(zebinctl("inspect", "spill.zebin", "--json").stdout)
    kernel = described["targets"][0]["kernels"][0]
    assert kernel["scratchBytes"] and (kernel["spillBytes"] is not None) == known
    assert ("spills: unknown" in zebinctl("inspect", "spill.zebin").stdout) != known


def test_devices(zebinctl, connection):
    listed = connection.call("ListDevices")
    assert json.loads(zebinctl("devices", "--json").stdout) == listed
    rows = zebinctl("devices").stdout.splitlines()[1:]
    assert [row.split()[0] for row in rows] == [device["name"] for device in listed["devices"]]
    assert len(zebinctl("devices", "--device", "skl").stdout.splitlines()) == 2


def test_inspect_needs_no_daemon(zebinctl):
    zebinctl.env["ZEBIND_SOCKET"] = "absent"
    assert "kernel reverse(int* data, local int* held)" in zebinctl("inspect", "k.zebin").stdout
    archive = json.loads(zebinctl("inspect", SAMPLES / "square-fat-26.ar", "--json").stdout)
    first = archive["targets"][0]
    kernel = first["kernels"][0]
    assert (first["target"], kernel["simd"], kernel["registers"]) == ("tgllp", 32, 128)
    assert {"offset": 64, "size": 4, "kind": "arg_byvalue", "parameter": 2} in kernel["payload"]
    assert "did you mean" in zebinctl("inspect", "k.zebin", "twise", status=3).stderr


@pytest.mark.parametrize("device, walker", [("tgllp", "GPGPU_WALKER"), ("dg2", "COMPUTE_WALKER")])
def test_explain_runs_nothing(zebinctl, device, walker):
    words = "explain", SAMPLES / "square-fat-26.ar", "-d", device, "-g", "4", "1,2,3,4"
    words += "{count: 4, save: out.bin}", "4"
    assert f"\n{walker} (command at " in zebinctl(*words).stdout
    reply = json.loads(zebinctl(*words, "--json").stdout)
    assert {"command", "state", "payload"} <= {part["kind"] for part in reply["structures"]}
    assert reply["target"] == device and not (zebinctl.folder / "out.bin").exists()


def test_the_selftest_passes_on_every_product(zebinctl, connection):
    devices = connection.call("ListDevices")["devices"]
    running = [zebinctl.start("selftest", "--json", "-d", device["name"], stdout=subprocess.PIPE)
               for device in devices]
    for device, process in zip(devices, running):
        report = json.loads(process.communicate()[0])
        assert process.returncode == 0, report
        others = [check["name"] for check in report["checks"] if check["result"] != "ok"]
        assert others == ([] if "images" in device["features"] else ["image"])


def test_status_and_kill(zebinctl):
    admin = zebinctl.env["ZEBIND_ADMIN_SOCKET"] = str(zebinctl.folder / "admin")
    with daemons.started("--admin-socket", admin) as running, running.connect() as held:
        held.call("ListDevices")
        zebinctl("run", "--socket", running.socket, "square.zebin", *ONE_LINE)
        status = json.loads(zebinctl("status", "--json").stdout)
        assert status["usage"]["runs"] == 1 and running.socket in zebinctl("status").stdout

        metrics = zebinctl("status", "--prometheus").stdout.splitlines()
        assert 'zebind_device_runs_total{name="soft-tgllp",driver="soft"} 1' in metrics
        sample = re.compile(r'# (HELP|TYPE) \w+ .+|\w+(\{(\w+="[^"]*",?)+\})? [-+.e\d]+')
        assert all(map(sample.fullmatch, metrics))

        zebinctl("kill", "999999", status=1)
        assert json.loads(zebinctl("kill", f"pid={os.getpid()}", "--json").stdout)["killed"]
        with pytest.raises(Exception, match="closed|reset|Broken|Cancelled"):
            held.call("ListDevices")


@pytest.mark.parametrize("line, offered", [("ins", "inspect"), ("run --req", "--require-hardware"),
                                           ("run -d soft-tg", "soft-tgllp")])
def test_bash_completion(zebinctl, line, offered):
    script = f""". {paths.ROOT}/client/zebinctl.bash
        COMP_WORDS=({paths.ZEBINCTL} {line}); COMP_CWORD={len(line.split())}
        _zebinctl; echo "${{COMPREPLY[@]}}" """
    assert subprocess.check_output(["bash", "-c", script], env=zebinctl.env, text=True) == (
        offered + "\n")


def test_the_man_page_has_every_command_and_option(zebinctl):
    page = (paths.ROOT / "man/zebinctl.1.scd").read_text()
    names = re.findall(r"(?m)^  (?:.. (--[a-z-]+)|([a-z]+) (?!run))", zebinctl("--help").stdout)
    assert len(names) > 20
    assert [name for name in map("".join, names) if f"*{name}*" not in page] == []
