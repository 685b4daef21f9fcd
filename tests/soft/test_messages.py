"""Messages that the conformance cases lack, as Intel's compiler sends them."""

import numpy as np
import pytest

from soft import jobs

OLD = ["bdw-22", "skl-22", "tgllp-22", "dg2-22", "pvc-22"]
CURRENT = ["dg2-26", "pvc-26", "bmg-26", "cri-26"]


@pytest.fixture
def run(connection, build):
    zebin = jobs.compiled("messages.cl", build)
    return lambda *job: jobs.run(connection, zebin, *job)


def noise(shape, dtype="u4"):
    return np.random.default_rng(1).integers(1, np.iinfo(dtype).max, shape, dtype)


@pytest.mark.parametrize("build", OLD + CURRENT)
def test_subgroup_blocks(run):
    data, out, back = run("blocks", 16, 16, noise(132), jobs.zeros(176), jobs.zeros(128))
    assert np.array_equal(out[:128].reshape(16, 8).T.flat, data[1:129])
    assert np.array_equal(out[128:160].reshape(16, 2).T.flat, data.view("u2")[:32])
    assert np.array_equal(out[160:], data.view("u1")[:16])
    assert np.array_equal(back, data[1:129])


@pytest.mark.parametrize("build", OLD + CURRENT)
def test_unaligned_vectors_and_stray_prefetches(run):
    data, out = run("unaligned", 40, 40, noise(444, "u1"), jobs.zeros(364, "u1"))
    expected = jobs.zeros(364, "u1")
    for i in range(40):
        expected[9 * i + 3:][:8] = data[11 * i + 1:][:8]
    assert np.array_equal(out, expected)


@pytest.mark.parametrize("build", OLD[1:] + CURRENT)
def test_float_extremes_pass_over_nan(run):
    values = np.random.default_rng(2).normal(size=200).astype("f4")
    values[::7] = np.nan
    extremes, _ = run("float_extremes", 200, 50, jobs.zeros(2, "f4"), values)
    assert extremes.tolist() == [np.nanmax(values), np.nanmin(values)]


@pytest.mark.parametrize("build", CURRENT)
def test_float_sums(run):
    values = np.random.default_rng(3).integers(-99, 99, (40, 64)).astype("f4")
    totals, _ = run("float_sums", values.size, 64, jobs.zeros(3, "f4"), values)
    assert totals.tolist() == [values.sum(), -values.sum(), values.max(axis=1).sum()]


@pytest.mark.parametrize("build", CURRENT)
def test_a_split_barrier(run):
    (out,) = run("split_barrier", 128, 128, jobs.zeros(256))
    assert out.tolist() == [3 * i for i in reversed(range(128))] + list(range(128))


@pytest.mark.parametrize("build", ["pvc-26", "bmg-26"])
@pytest.mark.parametrize("x, y", [(4, 3), (-4, -2), (26, 19)])
def test_rectangles_with_zeros_beyond_the_edges(run, x, y):
    matrix = noise((24, 32))
    written, out = run("rectangles", 16, 16, matrix, jobs.zeros((4, 16, 8)), x, y)

    padded = np.pad(matrix, 32)
    corner = padded[32 + y:, 32 + x:]
    halves = np.ascontiguousarray(corner[:16, :16]).view("u2")
    assert np.array_equal(out[0], corner[:8, :16].T)
    assert np.array_equal(out[1], corner[:16, :8])
    assert np.array_equal(out[2].view("u2"), halves[:16, :16].T)
    assert np.array_equal(out[3].view("u2"), np.hstack([halves[:8, :16].T, halves[:8, 16:].T]))

    corner[:8, :16] = 100 * np.arange(8)[:, None] + np.arange(16)
    assert np.array_equal(written, padded[32:-32, 32:-32])
