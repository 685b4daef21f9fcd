"""Threads and groups that wait for each other."""

import numpy as np
import pytest

from soft import jobs
from support import daemon, paths

BUILDS = ["skl-22", "tgllp-22", "dg2-22", "pvc-22", "bmg-26", "ptl-26", "cri-26"]
pytestmark = pytest.mark.parametrize("build", BUILDS)


@pytest.fixture
def zebin(build):
    return jobs.compiled("waiting.cl", build)


def test_a_lock_between_threads(connection, zebin):
    (totals,) = jobs.run(connection, zebin, "lock_in_group", 3 * 128, 128, jobs.zeros(3), 2000)
    assert totals.tolist() == [8 * 2000] * 3


def test_a_lock_between_groups(connection, zebin):
    (state,) = jobs.run(connection, zebin, "lock_in_grid", 12 * 32, 32, jobs.zeros(2), 2000)
    assert state.tolist() == [0, 24 * 2000]


def test_resident_groups_meet_and_keep_their_private_memory(connection, zebin):
    size = 20 * 128
    _, out = jobs.run(connection, zebin, "meet", size, 128, jobs.zeros(1), jobs.zeros(size), 9)
    assert np.array_equal(out, np.arange(size) * 64 + 9)


@pytest.mark.parametrize("groups, step", [(100, 0), (5, 1)])
def test_groups_wait_for_later_ones_with_plain_loads(connection, zebin, groups, step):
    chain = np.array([0] * groups + [1], "u4")
    chain, _ = jobs.run(connection, zebin, "follow", groups, 1, chain, jobs.zeros(groups), step)
    assert chain.tolist() == list(range(groups + 1, 0, -1))


def test_neighbours_meet_in_a_grid_that_cannot_all_be_resident(connection, zebin):
    (arrivals,) = jobs.run(connection, zebin, "pair_up", 300 * 256, 256, jobs.zeros(150))
    assert arrivals.tolist() == [2] * 150


def test_many_host_threads_leave_no_early_group_without_a_place(zebin):
    with daemon.started("--soft-threads", "6") as running, running.connect() as connection:
        for _ in range(1 if paths.SANITIZED else 5):
            (arrivals,) = jobs.run(connection, zebin, "pair_up", 2000 * 256, 256, jobs.zeros(1000))
            assert arrivals.tolist() == [2] * 1000


def test_atomics_lose_nothing_between_host_threads(connection, zebin):
    size = 100_000
    totals, wide = jobs.zeros(3), jobs.zeros(1, "u8")
    totals, wide = jobs.run(connection, zebin, "count", size, 50, totals, wide)
    mixed = np.bitwise_xor.reduce(np.arange(size, dtype="u4") * np.uint32(2654435761))
    assert totals.tolist() == [size, size - 1, mixed]
    assert wide[0] == size * 0x1_0000_0001
