"""Every image format is read and written as OpenCL says."""

import itertools
import math
import random
import re
import struct

import pytest

from image import jobs
from image.reference import CHANNELS, ORDERS, PACKED, Format
from support import kernels, paths, wire

# Binding tables; bindless; and bindless with the messages of the load and store cache.
BUILDS = ["tgllp-22", "dg2-26", "bmg-26"]
WIDTH, HEIGHT = 37, 7
PIXELS = WIDTH * HEIGHT

FILTERABLE = ["unorm_int8", "unorm_int16", "half_float", "float"]
WRITABLE = [
    *(Format(order, channel) for order in ("r", "rg", "rgba") for channel in CHANNELS),
    Format("bgra", "unorm_int8"), Format("a", "unorm_int8"),
]
READ_ONLY = [
    Format("srgba", "unorm_int8"), Format("sbgra", "unorm_int8"),
    *(Format(order, channel) for order in ("luminance", "intensity") for channel in FILTERABLE),
    *(Format("a", channel) for channel in FILTERABLE[1:]),
    *(Format("rgb", channel) for channel in PACKED),
]
DEPTH = [Format("depth", "unorm_int16"), Format("depth", "float")]

DEPTH_SOURCE = """
#pragma OPENCL EXTENSION cl_khr_depth_images : enable
kernel void swap(read_only image2d_depth_t in, write_only image2d_depth_t out, global float *values)
{
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    global float *value = &values[p.y * get_global_size(0) + p.x];
    write_imagef(out, p, *value);
    *value = read_imagef(in, p);
}
"""


def single(value):
    return struct.unpack("<f", struct.pack("<f", value))[0]


def stored_pixels(form, chance):
    """Each byte value in turn, then the extremes of wider channels, then noise."""
    size = form.pixel_bytes
    edges = [b"\0\x80", b"\x01\x80", b"\xff\x7f", b"\0\x7c", b"\x01\0", b"\0\0\0\x80"]
    pixels = [bytes([value]) * size for value in range(256)] if "8" in form.channel else []
    pixels += [(edge * size)[:size] for edge in edges]
    return (pixels + [chance.randbytes(size) for _ in range(PIXELS)])[:PIXELS]


def given_colors(form, chance):
    if form.suffix == "f":
        edges = [0.0, -0.0, 1.0, -1.0, 0.5, -0.5, math.inf, -math.inf, 65504.0, 65519.0, 65520.0,
                 2.0 ** -24, 2.0 ** -25, 3 * 2.0 ** -25, 1 + 2.0 ** -11, 1 + 3 * 2.0 ** -11]
        edges += [math.nan] if "norm" in form.channel else []
        values = edges * 5 + [single(chance.uniform(-1.25, 1.25)) for _ in range(4 * PIXELS)]
    else:
        low, high = Format("r", form.channel.rstrip("0123456789") + "32").limits
        edges = [limit + step for limit in (*form.limits, low, high) for step in (-1, 0, 1)]
        values = [edge for edge in edges if low <= edge <= high] * 5
        values += [chance.randint(low, high) >> chance.randrange(32) for _ in range(4 * PIXELS)]
    values = values[:4 * PIXELS]
    chance.shuffle(values)
    return [values[index:index + 4] for index in range(0, len(values), 4)]


def as_read(form, color):
    """The nearest floats, as text so that NaN equals itself."""
    return [repr(single(value) if form.suffix == "f" else value) for value in color]


@pytest.mark.parametrize("form", WRITABLE + READ_ONLY, ids=str)
@pytest.mark.parametrize("build", BUILDS)
def test_read(connection, build, form):
    pixels = stored_pixels(form, random.Random(str(form)))
    source = jobs.image("image", form, b"".join(pixels), width=WIDTH, height=HEIGHT)
    out, = jobs.run(connection, kernels.zebin("image_read_formats", build), f"read_{form.suffix}",
                    [WIDTH, HEIGHT], [source, {"name": "out", "size": 16 * PIXELS}], ["out"])
    assert ([as_read(form, color) for color in jobs.colors(form.color_code, out)]
            == [as_read(form, form.read(pixel)) for pixel in pixels])


def write(connection, build, form, colors):
    """The image is smaller than the range, whose last row and column must go nowhere."""
    data = bytes((WIDTH - 1) * (HEIGHT - 1) * form.pixel_bytes)
    target = jobs.image("image", form, data, width=WIDTH - 1, height=HEIGHT - 1)
    return jobs.run(connection, kernels.zebin("image_write_formats", build), f"write_{form.suffix}",
                    [WIDTH, HEIGHT], [jobs.vectors("in", form.color_code, colors), target],
                    ["image"])[0]


@pytest.mark.parametrize("form", WRITABLE, ids=str)
@pytest.mark.parametrize("build", BUILDS)
def test_write(connection, build, form):
    colors = given_colors(form, random.Random(str(form)))
    assert write(connection, build, form, colors) == b"".join(
        form.write(colors[y * WIDTH + x]) for y in range(HEIGHT - 1) for x in range(WIDTH - 1))


@pytest.mark.parametrize("form", READ_ONLY, ids=str)
def test_a_format_that_only_the_sampler_knows_cannot_be_written(connection, form):
    with pytest.raises(wire.CallError, match=form.order) as refusal:
        write(connection, "tgllp-22", form, [[0.0] * 4] * PIXELS)
    assert refusal.value.name != "io.zebind.Fault"


@pytest.mark.parametrize("form", DEPTH, ids=str)
@pytest.mark.parametrize("build", BUILDS[:2])
def test_depth(connection, build, form):
    chance = random.Random(str(form))
    pixels, colors = stored_pixels(form, chance), given_colors(form, chance)
    images = [jobs.image(name, form, b"".join(pixels), width=WIDTH, height=HEIGHT)
              for name in ("in", "out")]
    written, values = jobs.run(
        connection, kernels.compile_source(DEPTH_SOURCE, build, "-cl-std=CL2.0"), "swap",
        [WIDTH, HEIGHT], [*images, jobs.vectors("values", "f", [color[:1] for color in colors])],
        ["out", "values"])
    assert written == b"".join(map(form.write, colors))
    assert (as_read(form, struct.unpack(f"<{PIXELS}f", values))
            == as_read(form, [form.read(pixel)[0] for pixel in pixels]))


def documented():
    """{format: whether it can be written}, from the table in docs/images.md."""
    rows = re.findall(r"^\| (.*) \| (.*) \| (read|read, write) \|$",
                      (paths.ROOT / "docs/images.md").read_text(), re.M)
    return {Format(order, channel): "write" in access for orders, channels, access in rows
            for order in re.findall(r"\w+", orders) for channel in re.findall(r"\w+", channels)}


def test_the_documented_formats_are_those_tested():
    assert documented() == {form: form not in READ_ONLY for form in WRITABLE + READ_ONLY + DEPTH}


def test_no_other_format_is_accepted(connection):
    orders = [*ORDERS, "ra", "argb", "abgr", "rx", "rgx", "rgbx", "srgb", "srgbx", "depth_stencil"]
    channels = [*CHANNELS, *PACKED, "unorm_int24", "unorm_int_101010_2"]
    zebin, out = kernels.zebin("image_read_formats"), {"name": "out", "size": 16}
    for form in {Format(*pair) for pair in itertools.product(orders, channels)} - set(documented()):
        with pytest.raises(wire.CallError, match="Unsupported.*image-format"):
            jobs.run(connection, zebin, "read_f", [1, 1],
                     [jobs.image("image", form, b"", width=1, height=1), out], ["out"])
