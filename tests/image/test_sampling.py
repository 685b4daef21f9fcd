"""Every sampler gives what OpenCL says, inside an image and far outside it."""

import math
import random

import pytest

from image import jobs, reference
from image.reference import Format
from support import kernels

BUILDS = ["bdw-22", "tgllp-22", "dg2-26", "ptl-26", "nvl-p-26"]
POINTS = 48
SAMPLERS = [
    {"normalized": normalized, "addressing": addressing, "filter": kind}
    for addressing in ("clamp_to_edge", "clamp", "repeat", "mirrored_repeat")
    for normalized in (True, False) if normalized or "clamp" in addressing
    for kind in ("nearest", "linear")
]

# A few roundings of single precision, on values up to 1.
TOLERANCE = 2 ** -21

every_sampler = pytest.mark.parametrize("sampler", SAMPLERS,
                                        ids=lambda each: "-".join(map(str, each.values())))


def coordinate(chance, sampler, size):
    """A multiple of 1/32, so that scaling it is exact."""
    reach = 1 if sampler["normalized"] else size
    return chance.randint(-48 * reach, 80 * reach) / 32 if chance.random() < 0.5 else \
        chance.randint(0, 32 * reach) / 32


def assert_close(out, expected):
    for got, wanted in zip(jobs.colors("f", out), expected, strict=True):
        assert got == pytest.approx([float(value) for value in wanted], abs=TOLERANCE)


def look(connection, build, picture, sampler, points):
    return jobs.run(connection, kernels.zebin("sampler_linear", build), "look", [len(points)],
                    [picture, {"sampler": sampler}, jobs.vectors("points", "f", points),
                     {"name": "out", "size": 16 * len(points)}], ["out"])[0]


@every_sampler
@pytest.mark.parametrize("build", BUILDS)
def test_two_dimensions(connection, build, sampler):
    chance, sizes = random.Random(str(sampler)), (5, 3)
    for form in (Format("srgba", "unorm_int8"), Format("rg", "snorm_int16"),
                 Format("a", "unorm_int8"), Format("luminance", "unorm_int16")):
        data = chance.randbytes(math.prod(sizes) * form.pixel_bytes)
        points = [[coordinate(chance, sampler, size) for size in sizes] for _ in range(POINTS)]
        out = look(connection, build, jobs.image("image", form, data, width=5, height=3), sampler,
                   points)
        assert_close(out, [
            reference.sample(form, data, sizes, map(reference.taps, [sampler] * 2, point, sizes))
            for point in points])


@every_sampler
@pytest.mark.parametrize("build", BUILDS)
def test_volumes_and_arrays(connection, build, sampler):
    chance, sizes, form = random.Random(str(sampler)), (3, 5, 4), Format("rgba", "unorm_int8")
    data = chance.randbytes(math.prod(sizes) * form.pixel_bytes)
    points = [[*(coordinate(chance, sampler, size) for size in sizes), chance.randint(-4, 18) / 4]
              for _ in range(POINTS)]
    from_volume, from_stack = jobs.run(
        connection, kernels.zebin("image_3d_array", build), "look", [POINTS],
        [jobs.image("volume", form, data, "image3d", width=3, height=5, depth=4),
         jobs.image("stack", form, data, "image2d_array", width=3, height=5, layers=4),
         {"sampler": sampler}, jobs.vectors("points", "f", points),
         {"name": "a", "size": 16 * POINTS}, {"name": "b", "size": 16 * POINTS}], ["a", "b"])

    axes = [list(map(reference.taps, [sampler] * 3, point, sizes)) for point in points]
    layers = [[(min(max(round(point[3]), 0), 3), 1)] for point in points]
    assert_close(from_volume, [reference.sample(form, data, sizes, each) for each in axes])
    assert_close(from_stack, [reference.sample(form, data, sizes, [*each[:2], layer])
                              for each, layer in zip(axes, layers)])


@every_sampler
def test_wild_coordinates_stay_within_the_image(connection, sampler):
    wild = [math.nan, math.inf, -math.inf, 3e38, -3e38, 2.0 ** 31, -2.0 ** 31, -1e-30]
    picture = jobs.image("image", Format("r", "unorm_int8"), b"\xff" * 15, width=5, height=3)
    out = look(connection, "tgllp-22", picture, sampler, [[x, y] for x in wild for y in wild])
    for red, *others in jobs.colors("f", out):
        assert 0 <= red <= 1 if sampler["addressing"] == "clamp" else red == 1
        assert others == [0, 0, 1]
