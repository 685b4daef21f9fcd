"""The configuration file and the command line, through --check-config."""

import re
import subprocess

import pytest

from support import paths

SAMPLE = """\
spare_workers: 3
defaults:
  allow: false
  memory: 1.5 GiB
tenants:
  - name: café's batch
    user: [root, 1500]
    run_time: 90min
    priority: low
    weight: 3
    devices: [dg2, soft-skl, 'pci-0000:03:00.0']
  - {group: 0, socket: /nowhere/io.zebind, connections: 4, allow: no}
"""


def zebind(*flags):
    return subprocess.run([paths.ZEBIND, *flags], capture_output=True, text=True, timeout=60)


@pytest.fixture
def check(tmp_path):
    def run(contents, *flags):
        file = tmp_path / "zebind.yaml"
        file.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return zebind("--check-config", "--config", file, *flags)

    return run


def test_an_entry_inherits_the_defaults_but_lets_its_tenant_in(check):
    printed = check(SAMPLE).stdout
    first, second = printed.partition("tenants:")[2].split("  - ")[1:]
    assert "spare_workers: 3\n" in printed and "defaults:\n  allow: false\n" in printed
    for line in ("name: 'café''s batch'", "user: [0, 1500]", "allow: true", "memory: 1536MiB",
                 "run_time: 90min", "priority: low", "weight: 3",
                 "devices: ['dg2', 'soft-skl', 'pci-0000:03:00.0']"):
        assert f"{line}\n" in first
    for line in ("name: 'tenants[1]'", "group: [0]", "connections: 4", "allow: false"):
        assert f"{line}\n" in second


def test_the_printed_settings_mean_the_same(check):
    printed = check(SAMPLE).stdout
    assert check(printed).stdout == printed


def test_the_installed_sample_states_the_defaults(check):
    sample = (paths.ROOT / "systemd/zebind.yaml").read_text()
    assert check(sample).stdout == check("").stdout != ""
    assert check(sample.replace("  # co", "  co").replace("  # me", "  me")).stdout == (
        check("").stdout)
    assert "name: 'flatpaks'" in check(sample.replace("\n#  ", "\n  ")).stdout


def test_a_tenants_limits_follow_the_daemons_and_its_own(check):
    result = check("{total_memory: 96MiB, total_connections: 8, defaults: {run_time: 1s},"
                   " tenants: [{user: 1, run_time: 1h}]}")
    defaults, entry = result.stdout.partition("defaults:")[2].split("tenants:")
    for line in ("connections: 6", "memory: 64MiB"):
        assert f" {line}\n" in defaults and f" {line}\n" in entry
    assert "default_run_time: 1s\n" in defaults and "default_run_time: 1min\n" in entry
    assert result.stderr == ""


@pytest.mark.parametrize("key, value", [("memory", "1GiB"), ("connections", "10")])
def test_a_tenant_that_can_lock_out_the_rest_gets_a_warning(check, key, value):
    result = check(f"total_{key}: {value}\ntenants: [{{name: big, user: 1, {key}: {value}}}]")
    assert result.returncode == 0
    assert f'one tenant of big can lock out all others: its "{key}"' in result.stderr


@pytest.mark.parametrize("page", ["docs/operating.md", "man/zebind.yaml.5.scd"])
def test_every_key_is_documented(check, page):
    text = (paths.ROOT / page).read_text().replace("\\_", "_")
    keys = re.findall(r"(\w+):\s", check(SAMPLE).stdout)
    assert [key for key in keys if not re.search(rf"[`*]{key}[`*]", text)] == []


@pytest.mark.parametrize("page", ["docs/operating.md", "docs/security.md"])
def test_the_documented_files_are_accepted(check, page):
    for example in re.findall(r"```yaml\n(.*?)```", (paths.ROOT / page).read_text(), re.S):
        assert check(example).stderr == ""


@pytest.mark.parametrize("page", ["docs/operating.md", "man/zebind.8.scd"])
def test_every_flag_is_documented(page):
    text = (paths.ROOT / page).read_text()
    assert [flag for flag in re.findall(r"--[a-z-]+", zebind("--help").stdout)
            if flag not in text] == []


@pytest.mark.parametrize("saved", [
    SAMPLE.encode("utf-8-sig"),
    SAMPLE.replace("\n", "\r\n").encode(),
    SAMPLE.replace("\n", "\r\n").encode("utf-16"),
    ("\ufeff" + SAMPLE).encode("utf-16-be"),
    ("---\n" + SAMPLE.replace("\n", "  # note\n\n")).encode(),
    SAMPLE.replace(" 3", ' "3"').replace(": low", ": Low").rstrip().encode(),
], ids=["bom", "crlf", "utf-16-le", "utf-16-be", "comments", "quotes"])
def test_a_file_means_the_same_however_it_is_saved(check, saved):
    assert check(saved).stdout == check(SAMPLE).stdout != ""


@pytest.mark.parametrize("key, given, meant", [
    ("total_memory", "2G", "2GiB"), ("total_memory", "2048 mib", "2GiB"),
    ("total_memory", "1GB", "1000000000"), ("total_memory", "1048576", "1MiB"),
    ("stop_grace", "0", "0"), ("stop_grace", "1.5s", "1500ms"), ("stop_grace", "2 m", "2min"),
    ("soft_devices", "off", "off"), ("soft_devices", "true", "on"), ("soft_devices", "no", "off"),
])
def test_units(check, key, given, meant):
    assert f"{key}: {meant}\n" in check(f"{key}: {given}").stdout


@pytest.mark.parametrize("text, line, cause", [
    ("\nspare_worker: 1", 2, 'did you mean "spare_workers"?'),
    ("defaults:\n  conections: 1", 2, 'did you mean "connections"?'),
    ("tenants:\n- uid: 5", 2, 'did you mean "user"?'),
    ("defaults:\nmemory: 1G", 2, '"memory" belongs under "defaults"'),
    ("defaults:\n  stop_grace: 1s", 2, '"stop_grace" belongs at the top'),
    ("stop_grace: 10", 1, "with its unit"),
    ("total_memory: -1G", 1, "a size from 1MiB"),
    ("total_memory: 1,5G", 1, "a size from 1MiB"),
    ("total_memory: 99999999999999999999999", 1, "a size from 1MiB"),
    ("total_connections: 1.5", 1, "a whole number from 1 to 65536"),
    ("total_connections: [1]", 1, "a whole number"),
    ("total_connections:", 1, "a whole number"),
    ("defaults: {priority: urgent}", 1, "low, normal or high"),
    ("defaults: {allow: maybe}", 1, "true or false"),
    ("defaults: {weight: 0}", 1, "from 1 to 10000"),
    ("defaults: {devices: []}", 1, "takes all, or names"),
    ("defaults:\n  devices:\n  - dg2\n  - renderD128", 4, '"devices" has "renderD128"'),
    ("defaults: {devices: [" + "dg2," * 17 + "]}", 1, "can have 16 names"),
    ("devices: dg2", 1, '"devices" belongs under "defaults"'),
    ("defaults: 5", 1, "key: value"),
    ("tenants:\n  user: 5", 1, "must be a list"),
    ("tenants:\n- memory: 1G", 2, 'needs a "user", "group" or "socket"'),
    ("tenants:\n- user: []", 2, "a name, a number, or a list"),
    ("tenants:\n- user: 0\n- group: no-such-group", 3, 'there is no group "no-such-group"'),
    ("tenants:\n- socket: here", 2, "absolute path"),
    ("stop_grace: 1s\nstop_grace: 2s", 2, "stop_grace"),
    ("defaults:\n\tallow: true", 2, "tab"),
    ('"\\e[2J\\n": 1', 1, "\\x1b[2J\\x0a"),
])
def test_a_mistake_gets_its_line_and_cause(check, text, line, cause):
    result = check(text)
    assert (result.returncode, result.stdout) == (3, "")
    assert f"zebind.yaml:{line}: " in result.stderr and cause in result.stderr
    assert result.stderr.count("\n") == 1


def test_limits_of_the_file(check):
    assert "limit of 1048576 bytes" in check("#" * (1 << 20) + "\n").stderr
    assert "the limit is 4096" in check("tenants:\n" + "- user: 1\n" * 4097).stderr


def test_a_flag_wins_over_the_file(check):
    printed = check("soft_threads: 4", "--soft-threads", "1", "--allow-unpreemptible").stdout
    assert "soft_threads: 1\n" in printed and "allow_unpreemptible: true\n" in printed


@pytest.mark.parametrize("flags, status, cause", [
    (["--sokcet", "x"], 2, "did you mean --socket?"),
    (["--socket"], 2, "--socket needs a value"),
    (["run"], 2, 'unexpected argument "run"'),
    (["--log-level", "loud"], 2, "error, warning, info or debug"),
    (["--check-config", "--soft-devices", "some"], 3, "auto, on or off"),
    (["--check-config", "--config", "/nowhere/zebind.yaml"], 3, "No such file"),
    (["--check-config", "--config", "/"], 3, "Is a directory"),
])
def test_a_bad_command_line(flags, status, cause):
    result = zebind(*flags)
    assert result.returncode == status and cause in result.stderr
