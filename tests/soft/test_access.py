"""Compiled loads and stores along rows, of records, and of private arrays."""

import numpy as np
import pytest

from soft import jobs

pytestmark = pytest.mark.parametrize("build", ["skl-22", "tgllp-22", "dg2-22", "bmg-26"])
SIZE, GROUP = 2400, 48


@pytest.fixture
def zebin(build):
    return jobs.compiled("access.cl", build)


def words(*shape, dtype="u4"):
    return np.random.default_rng(1).integers(0, 1 << 32, shape).astype(dtype)


@pytest.mark.parametrize("kind, dtype, weights", [
    ("uchar", "u1", [1]), ("ushort", "u2", [1]), ("uint", "u4", [1]), ("uint2", "u4", [1, 5])])
def test_rows_of_uneven_length(connection, zebin, kind, dtype, weights):
    lengths = words(SIZE) % 90
    starts = np.cumsum([0, *lengths], dtype="u4")
    values = words(starts[-1], len(weights), dtype=dtype)
    *_, sums = jobs.run(connection, zebin, f"rows_{kind}", SIZE, GROUP, starts, values,
                        jobs.zeros(SIZE))
    totals, expected = values @ np.array(weights, "u4"), jobs.zeros(SIZE)
    for i in range(lengths.max()):
        going = lengths > i
        expected[going] = expected[going] * 3 + totals[starts[:-1][going] + i]
    assert sums.tolist() == expected.tolist()


def test_rows_are_read_afresh_after_a_write(connection, zebin):
    width, count = 13, 4
    expected = words(SIZE, 29)
    matrix, _ = jobs.run(connection, zebin, "passes", SIZE, GROUP, expected, np.array([7], "u4"),
                         expected.shape[1], width, count)
    for column in range(count):
        expected[:, column] = expected[:, :width] @ 3 ** np.arange(width, dtype="u4")[::-1]
    for i in range(1, width):
        expected[:, i] += expected[:, i - 1] ^ 7
    assert matrix.tolist() == expected.tolist()


def test_records_leave_their_neighbours_alone(connection, zebin):
    records = words(SIZE, 7)
    _, out, rgb = jobs.run(connection, zebin, "records", SIZE, GROUP, records,
                           np.ones_like(records), np.ones((SIZE, 3), "u1"), -3)
    assert out.tolist() == np.where(records[:, :1] % 5, records[:, ::-1], 1).tolist()
    assert rgb[::-1].tolist() == [[byte, 1, 1] for byte in records[:, 1].astype("u1")]


def test_each_work_item_has_its_own_private_array(connection, zebin):
    count, expected, items = 40, words(SIZE), np.arange(SIZE)
    (found,) = jobs.run(connection, zebin, "private_table", SIZE, GROUP, expected, count)
    table = expected[:, None] * np.arange(1, count + 1, dtype="u4")
    for _ in range(20):
        places = expected % count
        expected += table[items, places]
        table[items, places] += 1
    assert found.tolist() == expected.tolist()
