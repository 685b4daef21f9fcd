"""Block reads repeat an image's edges, and block writes stop at them."""

import random
import struct

import pytest

from image import jobs
from image.reference import Format
from support import kernels

SOURCE = """
__attribute__((intel_reqd_sub_group_size(16)))
kernel void move(read_only image2d_t in, write_only image2d_t out, int x, int y, global uint *seen)
{
    uint2 rows = intel_sub_group_block_read2(in, (int2)(4 * x, y));
    seen[get_sub_group_local_id()] = rows.x;
    seen[get_sub_group_local_id() + 16] = rows.y;
    intel_sub_group_block_write2(out, (int2)(4 * x, y), ~rows);
}
"""
WIDTH, HEIGHT = 20, 3


@pytest.mark.parametrize("corner", [(2, 1), (-3, -1), (9, 2), (-40, 0), (500, 500)], ids=str)
@pytest.mark.parametrize("build", ["tgllp-22", "bmg-26"])
def test_edges(connection, build, corner):
    words = random.Random(1).sample(range(2 ** 32), WIDTH * HEIGHT)
    images = [jobs.image(name, Format("r", "unsigned_int32"), struct.pack("<60I", *words),
                         width=WIDTH, height=HEIGHT) for name in ("in", "out")]
    seen, out = jobs.run(
        connection, kernels.compile_source(SOURCE, build), "move", [16],
        [*images, *({"integer": value} for value in corner), {"name": "seen", "size": 128}],
        ["seen", "out"], local=[16])

    block = [(corner[0] + x, corner[1] + y) for y in range(2) for x in range(16)]
    assert list(struct.unpack("<32I", seen)) == [
        words[min(max(y, 0), HEIGHT - 1) * WIDTH + min(max(x, 0), WIDTH - 1)] for x, y in block]
    assert list(struct.unpack("<60I", out)) == [
        word ^ 0xffffffff if (index % WIDTH, index // WIDTH) in block else word
        for index, word in enumerate(words)]
