# SPDX-License-Identifier: MIT
"""Ranges with no work items, and the order of those in a group."""

import itertools
import math

import pytest

from support import kernels, wire
from support.calls import dispatch, invalid_field, words

SOURCE = """
kernel void add(global int *out, int step) { atomic_add(out, step); }
kernel void prints(void) { printf("ran\\n"); }
kernel void scan(global int *out)
{
    out[get_local_linear_id()] = work_group_scan_inclusive_add(1);
}
kernel void shuffle(global int *out)
{
    int id = get_local_id(0) + get_local_size(0) * (get_local_id(1) +
             get_local_size(1) * get_local_id(2));
    out[id] = intel_sub_group_shuffle(id, get_sub_group_local_id() ^ 1);
}
"""
EMPTY = [dispatch("add", "out", 100, size=0),
         dispatch("add", "out", 100, size=[4, 0], local=[4, 1]),
         dispatch("add", "out", 100, size=[0, 3, 5], offset=[1, 2, 3]),
         dispatch("prints", size=[1, 1, 0])]


def load(connection, build, size=4):
    zebin = kernels.compile_source(SOURCE, build, "-cl-std=CL2.0")
    connection.call("CreateBuffer", {"buffer": {"name": "out", "size": size}})
    return connection.call("Load", {"zebin": wire.inline(zebin)})["program"]


@pytest.fixture(params=["skl-22", "dg2-22"])
def program(request, connection):
    return load(connection, request.param)


def test_an_empty_range_does_nothing(connection, program):
    result = connection.run({"program": program, "dispatches": EMPTY, "read": ["out"]})
    assert (result["buffers"]["out"], result["printf"]) == (words(0), "")


def test_an_empty_range_keeps_its_place_among_the_others(connection, program):
    job = {"program": program, "dispatches": [*EMPTY, dispatch("add", "out", 1, size=3), *EMPTY]}
    reply = connection.call("Run", {**job, "profile": True, "hints": True, "read": ["out"]})
    assert [entry["dispatch"] for entry in reply["finished"]] == list(range(9))
    assert [hint["dispatch"] for hint in reply["hints"]] == [4]
    assert reply["chunks"][0]["base64"] == wire.inline(words(3))["base64"]

    structures = connection.call("Explain", job)["structures"]
    assert [s["dispatch"] for s in structures if s["name"].endswith("_WALKER")] == [4]


def test_an_empty_range_is_checked(connection, program):
    job = {"program": program, "dispatches": [dispatch("add", "out", 1.5, size=0)]}
    assert invalid_field(connection.run, job) == "dispatches[0].args[1]"


@pytest.mark.parametrize("padding", [0, 40])
def test_a_replay_can_empty_a_range_and_fill_one(connection, program, padding):
    dispatches = [dispatch("add", "out", 1, size=2), *[EMPTY[0]] * (1 + padding)]
    prepared = connection.call("Prepare", {"program": program, "dispatches": dispatches})
    for sizes, total in [({}, 2), ({0: 0}, 2), ({1: 3}, 304), ({0: 0, 1: 1}, 404), ({}, 406)]:
        changes = [{"dispatch": index, "global": [size]} for index, size in sizes.items()]
        reply = connection.call("Replay", {**prepared, "changes": changes, "read": ["out"]})
        assert reply["chunks"][0]["base64"] == wire.inline(words(total))["base64"]


@pytest.mark.parametrize("build", ["dg2-22", "pvc-22", "dg2-26", "bmg-26"])
def test_lanes_follow_the_linear_id_in_groups_of_any_shape(connection, build):
    program = load(connection, build, size=4 * 6 ** 3)
    for size in map(list, itertools.product([1, 3, 4, 6], repeat=3)):
        items = math.prod(size)
        expected = {"scan": range(1, items + 1), "shuffle": [i ^ 1 for i in range(items & ~1)]}
        for kernel, values in expected.items():
            result = connection.run({"program": program, "read": ["out"], "dispatches": [
                dispatch(kernel, "out", size=size, local=size)]})
            assert result["buffers"]["out"].startswith(words(*values)), (kernel, size)
