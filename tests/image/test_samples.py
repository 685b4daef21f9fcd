# SPDX-License-Identifier: MIT
"""Multisampled images."""

import itertools

import numpy as np
import pytest

from support import calls, kernels, wire

SOURCE = """
#pragma OPENCL EXTENSION cl_khr_gl_msaa_sharing : enable

/* A place is x, y, a layer and a sample. */
kernel void plain(read_only image2d_msaa_t image, global int4 *places, global int *sizes)
{
    int4 at = places[get_global_id(0)];
    places[get_global_id(0)] = as_int4(read_imageui(image, at.xy, at.w));
    vstore3((int3)(get_image_dim(image), get_image_num_samples(image)), 0, sizes);
}

kernel void layered(read_only image2d_array_msaa_t image, global int4 *places, global int *sizes)
{
    int4 at = places[get_global_id(0)];
    places[get_global_id(0)] = as_int4(read_imageui(image, (int4)(at.xyz, 0), at.w));
    vstore4((int4)(get_image_dim(image), get_image_num_samples(image),
                   get_image_array_size(image)), 0, sizes);
}

kernel void depth(read_only image2d_msaa_depth_t image, global float *out)
{
    out[get_global_id(0)] = read_imagef(image, (int2)(1, 0), get_global_id(0));
}
"""
# By the bytes in a pixel.
FORMATS = {1: ("r", "u1"), 2: ("rg", "u1"), 4: ("rgba", "u1"), 8: ("rg", "u4"), 16: ("rgba", "u4")}
MOST_SAMPLES = {"skl-22": 16, "tgllp-26": 16, "dg2-26": 16, "bmg-26": 16, "ptl-26": 8,
                "nvl-p-26": 8}


def zebin(build):
    extension = "-cl-ext=+cl_khr_gl_msaa_sharing" * build.endswith("22")
    return wire.inline(kernels.compile_source(SOURCE, build, internal_options=extension))


def shape(**fields):
    return {"kind": "image2d_msaa", "order": "r", "channel": "float", "width": 2, "height": 1,
            "samples": 4, **fields}


@pytest.mark.parametrize("layers", [None, 3])
@pytest.mark.parametrize("build", MOST_SAMPLES)
def test_each_sample_is_read(connection, build, layers):
    """The images are wider and higher than a tile of any of the layouts."""
    random = np.random.default_rng(1)
    for samples, pixel_bytes in itertools.product([2, 4, 8, 16], FORMATS):
        if samples > MOST_SAMPLES[build]:
            continue
        order, dtype = FORMATS[pixel_bytes]
        width, height = 1030 // pixel_bytes // (samples // 2), 540 // samples
        pixels = np.frombuffer(random.bytes((layers or 1) * samples * height * width * pixel_bytes),
                               dtype).reshape(layers or 1, samples, height, width, len(order))
        places = random.integers(0, [width, height, layers or 1, samples], (256, 4), "<i4")
        places[0] = width - 1, height - 1, (layers or 1) - 1, samples - 1
        image = shape(kind="image2d_array_msaa" if layers else "image2d_msaa", order=order,
                      channel=f"unsigned_int{8 * pixels.itemsize}", width=width, height=height,
                      layers=layers, samples=samples)
        result = connection.run({
            "zebin": zebin(build), "read": ["places", "sizes", "image"],
            "buffers": [{"name": "image", "image": image, "data": wire.inline(pixels.tobytes())},
                        {"name": "places", "data": wire.inline(places.tobytes())},
                        {"name": "sizes", "size": 16}],
            "dispatches": [calls.dispatch("layered" if layers else "plain", "image", "places",
                                          "sizes", size=len(places))]})["buffers"]

        x, y, layer, sample = places.T
        seen = np.frombuffer(result["places"], "<u4").reshape(-1, 4)
        assert np.array_equal(seen[:, :len(order)], pixels[layer, sample, y, x])
        assert result["sizes"] == calls.words(width, height, samples, layers or 0)
        assert result["image"] == pixels.tobytes()


def read_depths(connection, build, image):
    data = wire.inline(np.arange(8, dtype="<f4").tobytes())
    return connection.run({
        "zebin": zebin(build), "read": ["out"],
        "buffers": [{"name": "image", "image": image, "data": data}, {"name": "out", "size": 16}],
        "dispatches": [calls.dispatch("depth", "image", "out", size=4)]})["buffers"]["out"]


@pytest.mark.parametrize("build", ["tgllp-26", "bmg-26"])
def test_depths_are_read(connection, build):
    depths = read_depths(connection, build, shape(order="depth"))
    assert list(np.frombuffer(depths, "<f4")) == [1, 3, 5, 7]


def test_a_kernel_takes_only_its_own_kind(connection):
    kind, fields = calls.failure(read_depths, connection, "bmg-26",
                                 shape(kind="image2d", height=4, samples=None))
    assert kind == "InvalidJob" and "image2d_msaa" in fields["message"]


def test_gen8_lacks_the_message_that_its_compiler_emits(connection):
    kind, fields = calls.failure(read_depths, connection, "bdw-22", shape(order="depth"))
    assert kind == "Fault" and "type 28 is not implemented on Gen8" in fields["message"]


def test_a_product_has_its_limit(connection):
    kind, fields = calls.failure(read_depths, connection, "ptl-26", shape(samples=16))
    assert kind == "LimitExceeded" and "on Xe3 is 8" in fields["message"]


@pytest.mark.parametrize("change, field", [
    ({"samples": 1}, "samples"), ({"samples": 6}, "samples"), ({"samples": None}, "samples"),
    ({"kind": "image2d"}, "samples"), ({"levels": 2}, "levels"), ({"rowPitch": 512}, "rowPitch")])
def test_samples_that_cannot_be_are_refused(daemon, change, field):
    with calls.Client(daemon.socket) as client:
        refused = calls.invalid_field(client.create, "image", image=shape(**change))
        assert refused == f"buffer.image.{field}"


def test_a_copy_is_refused(daemon):
    with calls.Client(daemon.socket) as client:
        queue = calls.Queue(client, device="bmg")
        client.create("image", image=shape())
        client.create("out", size=4)
        copy = calls.copy("out", "image", 4)
        assert calls.invalid_field(queue.submit, copy) == "commands[0].copy.from.buffer"
