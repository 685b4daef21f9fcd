"""Every kind of image is addressed rightly, whatever padding the client or the hardware adds."""

import itertools
import math
import random
import struct

import pytest

from image import jobs
from image.reference import Format
from support import kernels

# The kind's sizes, and its coordinates from the work item's x, y and z.
KINDS = {
    "image1d": ({"width": 70}, "x"),
    "image1d_buffer": ({"width": 20000}, "x"),
    "image1d_array": ({"width": 70, "layers": 3}, "(int2)(x, y)"),
    "image2d": ({"width": 9, "height": 5}, "(int2)(x, y)"),
    "image2d_array": ({"width": 9, "height": 5, "layers": 3}, "(int4)(x, y, z, 0)"),
    "image3d": ({"width": 9, "height": 5, "depth": 3}, "(int4)(x, y, z, 0)"),
}
SOURCE = """
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
""" + "".join(f"""
kernel void mirror_{kind}(read_only {kind}_t in, write_only {kind}_t out)
{{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    half4 pixel = read_imageh(in, {place});
    x = get_image_width(out) - 1 - x;
    write_imageh(out, {place}, pixel.yxzw);
}}""" for kind, (_, place) in KINDS.items())
PADDING = 12


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("build", ["bdw-22", "tgllp-22", "bmg-26"])
def test_mirror(connection, build, kind):
    sizes, chance = KINDS[kind][0], random.Random(kind)
    width, *others = sizes.values()
    rows = [[(chance.randrange(-999, 999) / 8, chance.randrange(-999, 999) / 8)
             for _ in range(width)] for _ in range(math.prod(others))]
    padding = b"\x55" * PADDING if others else b""

    def packed(pixel_rows):
        return b"".join(struct.pack(f"<{2 * width}e", *itertools.chain(*row)) + padding
                        for row in pixel_rows)

    images = [jobs.image(name, Format("rg", "half_float"), packed(rows), kind, **sizes,
                         rowPitch=4 * width + len(padding)) for name in ("in", "out")]
    out, = jobs.run(connection, kernels.compile_source(SOURCE, build), f"mirror_{kind}",
                    list(sizes.values()), images, ["out"])
    assert out == packed([(green, red) for red, green in reversed(row)] for row in rows)
