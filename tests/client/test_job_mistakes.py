"""A mistake gets the file, the line and the cause."""

import json

import pytest

from support import zebin_file

JOB = """\
zebin: k.zebin
buffers:
  input: {values: [1, 2]}
  output: {count: 2}
run:
  - kernel: add
    global: 2
    args:
      from: input
      to: output
      amount: 1
"""


@pytest.mark.parametrize("right, wrong, line, cause", [
    ("buffers:", "bufers:", 2, "did you mean 'buffers'?"),
    ("count: 2", "cuont: 2", 4, "did you mean 'count'?"),
    ("count: 2", "count:2", 4, "a space after the colon"),
    ("kernel: add", "kernel: ad", 6, "did you mean 'add'?"),
    ("amount: 1", "amuont: 1", 11, "did you mean 'amount'?"),
    ("to: output", "to: ouptut", 10, "did you mean 'output'?"),
    ("count: 2", "count: 2, type: flaot", 4, "did you mean 'float'?"),
    ("count: 2", "count: 2, type: uint8", 4, "in NumPy"),
    ("count: 2", "count: -2", 4, "whole number"),
    ("count: 2", "type: int", 4, "needs a size"),
    ("count: 2", "like: output", 4, "like itself"),
    ("count: 2", "count: 2, save: out.png", 4, "a PNG needs"),
    ("[1, 2]", "[1, 2], count: 3", 3, "has 3"),
    ("[1, 2]", "[1, 2], fill: 3", 3, "not both"),
    ("[1, 2]", "[[1, 2], [3]]", 3, "a row of 2"),
    ("[1, 2]", "[1, two]", 3, "'two' is not a number"),
    ("[1, 2]", "[]", 3, "is empty"),
    ("amount: 1", "amount: 2147483648", 11, "-2147483648 to 2147483647"),
    ("amount: 1", "amount: 1.5", 11, "does not fit int"),
    ("amount: 1", "amount: {from: 1}", 11, "with a 'repeat'"),
    ("      amount: 1\n", "", 8, "'amount' of add(int* from, int* to, int amount) is missing"),
    ("global: 2", "global: [1, 1, 1, 2]", 7, "one to three"),
    ("global: 2", "global: 3\n    local: 2", 8, "divide"),
    ("    global", "\tglobal", 7, "tab"),
    ("output: {", "input: {", 4, "already given on line 3"),
    ("zebin: k.zebin", "timeout: soon\nzebin: k.zebin", 1, "not a time"),
])
def test_mistakes(zebinctl, right, wrong, line, cause):
    (zebinctl.folder / "job.yaml").write_text(JOB.replace(right, wrong))
    result = zebinctl("run", "job.yaml", "--json", status=3)
    assert f"job.yaml:{line}: " in result.stderr and cause in result.stderr
    error = json.loads(result.stdout)
    assert (error["error"], error["file"], error["line"]) == ("InvalidJob", "job.yaml", line)


@pytest.mark.parametrize("timeout", ["2m", "90 SEC", "1e5ms", "100"])
def test_a_timeout_may_be_spelt_as_in_the_configuration(zebinctl, timeout):
    job = f"timeout: {timeout}\nrun: [{{kernel: twice, global: 1, args: [[1]]}}]"
    assert zebinctl.results(job) == {"data": [2]}


def test_a_typedef_is_not_guessed_at(zebinctl):
    job = "run: [{kernel: store_real, global: 1, args: [{count: 1}, 2]}]"
    assert "give a type" in zebinctl.run(job, status=3).stderr


@pytest.mark.parametrize("number, advice", [
    ("2.0", "{float: 2.0}"), ("1e3", "{float: 1e3}"), ("2", "{int: 2} or {float: 2}"),
    ("3000000000", "{uint: 3000000000} or {float: 3000000000}"), ("nan", "{float: nan}"),
])
def test_the_advice_for_a_typedef_suits_the_number(zebinctl, number, advice):
    result = zebinctl("run", "k.zebin", "-k", "store_real", "-g", "1", "[0]", number, status=3)
    assert "what 'real' is made of" in result.stderr and result.stderr.endswith(f" in {advice}\n")


def test_a_parameter_with_no_name_or_type_is_not_quoted(zebinctl):
    path = zebinctl.folder / "square.zebin"
    text = zebin_file.metadata(path.read_bytes()).partition("kernels_misc_info")[0]
    path.write_bytes(zebin_file.with_metadata(path.read_bytes(), text))
    words = "run", path, "-g", "1", *["{type: float, count: 1}"] * 2
    assert "what this parameter is made of" in zebinctl(*words, "1", status=3).stderr
    assert "argument 3 of square(" in zebinctl(*words, status=3).stderr


@pytest.mark.parametrize("name, data, status, cause", [
    ("absent.bin", None, 12, "cannot read absent.bin: No such file"),
    (".", None, 12, "cannot read .: Is a directory"),
    ("linked.bc", b"BC\xc0\xde\x35\x14", 4, "LLVM bitcode; make one"),
    ("module", b"\x03\x02\x23\x07", 4, "SPIR-V; make one"),
    ("k.gen", b"CTNI\x01", 4, "patch-token"),
    ("k.bin", b"", 4, "an empty file"),
    ("k.cl", b"", 4, "k.cl is empty"),
    ("k.cl", b"int helper(void) { return 1; }", 3, "the program has no kernels"),
    ("job.yaml", b"run: []", 2, "job.yaml is taken for a job file"),
])
def test_what_is_given_as_a_kernel_is_named_for_what_it_is(zebinctl, name, data, status, cause):
    if data is not None:
        (zebinctl.folder / name).write_bytes(data)
    assert cause in zebinctl("run", name, "--global", "4", status=status).stderr


def test_a_buffer_of_the_wrong_type_gets_a_warning(zebinctl):
    job = "run: [{kernel: twice, global: 1, args: [{type: int, count: 1}]}]"
    assert "holds int, but the kernel takes float*" in zebinctl.run(job).stderr


@pytest.mark.parametrize("text", [
    "buffers: {b: {type: float, range: 1e18}}\nrun: [{kernel: nothing, global: 1}]",
    "buffers: " + "[" * 100_000,
    "#" * (17 << 20),
], ids=["buffer", "nesting", "size"])
def test_limits(zebinctl, text):
    assert "job.yaml" in zebinctl.run(text, status=7).stderr


def test_a_name_cannot_drive_the_terminal(zebinctl):
    result = zebinctl.run('run: [{kernel: "a\\e[2J\\nb", global: 1}]', status=3)
    assert "a\\x1b[2J\\x0ab" in result.stderr
