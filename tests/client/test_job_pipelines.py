# SPDX-License-Identifier: MIT
"""Several programs in a job, sizes that change, and the names of C++ kernels."""

import json

import pytest

SOURCE = """
kernel void mark(global uint *log) { atomic_add(log + get_global_id(0), get_local_size(0)); }
kernel void note(global float *log, uint at, float value) { log[at] = value; }
kernel void fold(global uint *data, uint count, uint kept)
{
    if (get_global_id(0) + kept < count)
        data[get_global_id(0)] += data[get_global_id(0) + kept];
}
kernel void twice(global float *data) { data[get_global_id(0)] *= FACTOR; }
#define NAMED(name, value) kernel void name(global int *out) { *out = value; }
NAMED(_ZTSZ4mainE4blur, 1)
NAMED(_ZTSN4sycl3_V16detail19__pf_kernel_wrapperIZ4mainE4blurEE, 2)
NAMED(_ZTSN3app5scaleIfEE, 3)
NAMED(_ZTSN3app5scaleIiEE, 4)
NAMED(_ZN3app4fillEPi, 5)
"""
PROGRAMS = "options: -DFACTOR=3\nprograms: {mine: {source: mine.cl}, theirs: {zebin: k.zebin}}\n"


@pytest.fixture
def run(zebinctl):
    (zebinctl.folder / "mine.cl").write_text(SOURCE)

    def run(body, command="run", head=PROGRAMS, status=0):
        (zebinctl.folder / "job.yaml").write_text(head + body)
        return json.loads(zebinctl(command, "--json", "job.yaml", status=status).stdout)
    return run


def test_kernels_of_several_programs_share_buffers(run):
    body = """buffers: {data: {values: [1, 2], print: true}}
run:
  - {program: mine, kernel: twice, global: 2, args: [data]}
  - repeat: 2
    run:
      - {program: theirs, kernel: twice, global: 2, args: [data]}
      - {kernel: note, global: 1, args: [data, 0, 5]}
"""
    assert run(body)["buffers"] == {"data": [5, 24]}
    structures = run(body, "explain")["structures"]
    assert [each["dispatch"] for each in structures if each["name"] == "GPGPU_WALKER"] == [0, 1, 2]


@pytest.mark.parametrize("sizes, expected", [
    ("global: {from: 1}, local: 1", [3, 2, 1, 0]),
    ("global: {from: log.count, step: -2}, local: 1", [2, 2, 1, 1]),
    ("global: {from: 1, multiply: 2}, local: {from: 1, multiply: 2}", [7, 6, 4, 4]),
    ("global: {from: 3, divide: 2}, local: 1", [3, 2, 1, 0]),
    ("global: 1, offset: {each: [3, 1]}", [0, 1, 0, 2]),
    ("global: [{each: [2, 4]}, {from: 1}], local: [2, 1]", [12, 12, 4, 4]),
    ("global: {each: [[1, 2], [2, 1], [4, 1]]}, local: [1, 1]", [4, 2, 1, 1]),
    ("global: {each: [log, 0]}, local: 4", [8, 8, 8, 8]),
])
def test_sizes_change_within_a_repeat(run, sizes, expected):
    assert run(f"buffers: {{log: {{count: 4}}}}\nrun: [{{kernel: mark, repeat: 3, {sizes}, "
               "args: [log]}]")["buffers"]["log"] == expected


def test_a_reduction_halves_any_count(run):
    assert run("""buffers: {data: {range: 1000, print: true}}
run:
  - kernel: fold
    repeat: 10
    global: &kept {from: 500, divide: 2}
    args: [data, {from: data.count, divide: 2}, *kept]
""")["buffers"]["data"][0] == sum(range(1000))


def test_a_real_counter_is_not_rounded(run):
    assert run("run: [{kernel: note, repeat: 3, global: 1, args: [{count: 3}, {from: 0}, "
               "{from: 1, divide: 2}]}]")["buffers"]["log"] == [1, 0.5, 0.25]


@pytest.mark.parametrize("name, value", [
    ("blur", 1), ("main::blur", 1), ("wrapper", 2), ("scale<float>", 3), ("<int>", 4), ("fill", 5),
    ("_ZTSN3app5scaleIiEE", 4)])
def test_a_part_of_a_demangled_name_is_enough(run, name, value):
    assert run(f"run: [{{kernel: '{name}', global: 1, args: [{{count: 1}}]}}]")["buffers"] == {
        "out": [value]}


@pytest.mark.parametrize("dispatch, message", [
    ("kernel: twice, global: 1", "give the 'program', of: twice in mine, twice in theirs"),
    ("kernel: scale, global: 1", "of: app::scale<float> in mine, app::scale<int> in mine"),
    ("kernel: mar, global: 1", "did you mean 'mark'?"),
    ("kernel: mark, program: mien, global: 1", "did you mean 'mine'?"),
    ("kernel: mark, program: theirs, global: 1", "no kernel is named 'mark'"),
    ("kernel: mark, global: {from: 1}", "for steps with a 'repeat'"),
    ("kernel: mark, repeat: 3, global: {from: 1, step: -1}", "reaches -1, which is less than 0"),
    ("kernel: mark, repeat: 99, global: {from: 1, multiply: 2}", "does not fit long"),
    ("kernel: mark, repeat: 2, global: {from: 8, multiply: 0.5}", "use 'divide'"),
    ("kernel: mark, repeat: 2, global: {from: 8, divide: 0}", "must be more than 0"),
    ("kernel: mark, repeat: 2, global: {each: [1, [1, 1]]}", "must keep its 1 dimensions"),
])
def test_mistakes_in_dispatches(run, dispatch, message):
    failure = run(f"run: [{{{dispatch}, args: [{{count: 8}}]}}]", status=3)
    assert message in failure["message"] and failure["line"] == 3


@pytest.mark.parametrize("head, message", [
    ("programs: [a.cl]", "a map from names to programs"),
    ("programs: {a: {options: -w}}", "a program needs a 'zebin' or a 'source'"),
    ("programs: {a: {zebin: k.zebin, options: -w}}", "options go with source"),
    ("programs: {a: {zebin: k.zebin}}\nzebin: k.zebin", "'programs' or 'zebin', not both"),
    ("zebin: k.zebin\nconstants: {1: 2}", "constants go with one source of SPIR-V"),
])
def test_mistakes_in_programs(run, head, message):
    assert message in run("\nrun: [{global: 1}]", head=head, status=3)["message"]
