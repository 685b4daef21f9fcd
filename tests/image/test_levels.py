# SPDX-License-Identifier: MIT
"""Mipmapped images. Each pixel holds its own x, y, z and level, so a read shows where it went."""

import itertools

import numpy as np
import pytest

from support import calls, kernels, opencl, paths, wire

LEVELS = 4
# The sizes of each kind, and how its coordinates are made from a vector of four.
KINDS = {
    "image1d": ({"width": 75}, "x", "x"),
    "image1d_array": ({"width": 75, "layers": 3}, "xz", "x"),
    "image2d": ({"width": 37, "height": 11}, "xy", "xy"),
    "image2d_array": ({"width": 9, "height": 22, "layers": 3}, "xyzw", "xy"),
    "image3d": ({"width": 13, "height": 9, "depth": 5}, "xyzw", "xyzw"),
}
SOURCE = """
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#pragma OPENCL EXTENSION cl_khr_mipmap_image : enable
#pragma OPENCL EXTENSION cl_khr_mipmap_image_writes : enable
""" + "".join(f"""
kernel void paint_{kind}(write_only {kind}_t image, global const int4 *places)
{{
    int4 at = places[get_global_id(0)];
    write_imagef(image, at.{place}, at.w, convert_float4(at));
}}

kernel void look_{kind}(read_only {kind}_t image, sampler_t sampler, global float4 *points)
{{
    float4 at = points[get_global_id(0)];
    points[get_global_id(0)] = read_imagef(image, sampler, at.{place}, at.w);
}}

/* ocloc 26.27 lacks this function for 2D arrays. */
#if {int(kind != "image2d_array")} || defined(ALL_GRADIENTS)
kernel void slope_{kind}(read_only {kind}_t image, sampler_t sampler, global float4 *points)
{{
    size_t id = get_global_id(0);
    float4 at = points[id], step = (float4)(exp2(at.w) / get_image_width(image), 0, 0, 0);
    points[id] = read_imagef(image, sampler, at.{place}, (step / 4).{slope}, step.{slope});
}}
#endif

kernel void count_{kind}(read_only {kind}_t image, global int *count)
{{
    *count = get_image_num_mip_levels(image);
}}""" for kind, (_, place, slope) in KINDS.items())
BUILDS = ["skl-22", "tgllp-22", "dg2-26", "bmg-26", "nvl-p-26"]


def zebin(build):
    return kernels.compile_source(SOURCE, build,
                                  "-cl-std=CL2.0" + " -DALL_GRADIENTS" * build.endswith("22"))


def level_sizes(kind, level):
    sizes = KINDS[kind][0]
    width, height, depth = (max(sizes.get(key, 1) >> level, 1)
                            for key in ("width", "height", "depth"))
    return width, height, sizes.get("layers", depth)


def pixels(kind):
    """In the order in which a client has them."""
    return np.array([(x, y, z, level) for level in range(LEVELS) for z, y, x
                     in itertools.product(*map(range, reversed(level_sizes(kind, level))))], "<f4")


def centres(kind, places):
    """As normalised coordinates; a layer stays as it is."""
    sizes = np.array([level_sizes(kind, int(level)) for level in places[:, 3]])
    points = places.copy()
    axes = 2 if "array" in kind else 3
    points[:, :axes] = (places[:, :axes] + 0.5) / sizes[:, :axes]
    return points


def image(kind, **fields):
    shape = {"kind": kind, "order": "rgba", "channel": "float", "levels": LEVELS, **KINDS[kind][0]}
    return {"name": "image", "image": shape, **fields}


def array(name, values):
    return {"name": name, "data": wire.inline(values.tobytes())}


def sampler(**fields):
    return {"sampler": {"normalized": True, "addressing": "clamp_to_edge", "filter": "nearest",
                        **fields}}


def floats(result, name):
    return np.frombuffer(result["buffers"][name], "<f4").reshape(-1, 4)


def painting_and_looking(kind):
    """Neighbouring lanes have different levels."""
    places = np.random.default_rng(1).permutation(pixels(kind))
    return places, {
        "buffers": [image(kind), array("places", places.astype("<i4")),
                    array("points", centres(kind, places)), {"name": "count", "size": 4}],
        "dispatches": [
            calls.dispatch(f"paint_{kind}", "image", "places", size=len(places)),
            calls.dispatch(f"look_{kind}", "image", sampler(), "points", size=len(places)),
            calls.dispatch(f"count_{kind}", "image", "count")],
        "read": ["points", "count"]}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("build", BUILDS)
def test_kernels_write_read_and_count_levels(connection, build, kind):
    places, job = painting_and_looking(kind)
    result = connection.run({**job, "zebin": wire.inline(zebin(build)),
                             "read": [*job["read"], "image"]})
    assert np.array_equal(floats(result, "points"), places)
    assert np.array_equal(floats(result, "image"), pixels(kind))
    assert result["buffers"]["count"] == calls.words(LEVELS)


@pytest.mark.skipif(paths.SANITIZED, reason="Python cannot preload a sanitized node")
@pytest.mark.parametrize("build, linear", [("tgllp-22", "1"), ("tgllp-22", "0"), ("bmg-26", "1")])
def test_intels_driver_gets_the_same(build, linear):
    expected, jobs = zip(*map(painting_and_looking, KINDS))
    results = opencl.run_all([(zebin(build), job) for job in jobs], build,
                             {"ForceLinearImages": linear})
    for places, result in zip(expected, results, strict=True):
        assert "error" not in result and np.array_equal(floats(result, "points"), places)
        assert result["buffers"]["count"] == calls.words(LEVELS)


@pytest.mark.parametrize("build, kernel, kind", [
    case for case in itertools.product(["tgllp-22", "bmg-26", "nvl-p-26"], ["look", "slope"], KINDS)
    if case[0].endswith("22") or case[1:] != ("slope", "image2d_array")])
def test_the_level_of_detail_chooses_and_blends_levels(connection, build, kernel, kind):
    lods = np.array([-3, 0, 0.25, 0.75, 1, 1.4, 2.6, 3, 9], "<f4")
    points = np.zeros((len(lods), 4), "<f4")
    points[:, 3] = lods

    def levels_seen(level_filter, **limits):
        return floats(connection.run({
            "zebin": wire.inline(zebin(build)), "read": ["points"],
            "buffers": [image(kind, data=wire.inline(pixels(kind).tobytes())),
                        array("points", points)],
            "dispatches": [calls.dispatch(f"{kernel}_{kind}", "image",
                                          sampler(levelFilter=level_filter, **limits),
                                          "points", size=len(lods))]}), "points")[:, 3]

    assert list(levels_seen("nearest")) == [0, 0, 0, 1, 1, 1, 3, 3, 3]
    assert np.allclose(levels_seen("linear"), lods.clip(0, LEVELS - 1), atol=1e-5, rtol=0)
    assert np.allclose(levels_seen("linear", minLod=0.5, maxLod=2), lods.clip(0.5, 2), atol=1e-5,
                       rtol=0)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("device", ["tgllp", "bmg"])
def test_a_copy_names_its_level(daemon, device, kind):
    with calls.Client(daemon.socket) as client:
        queue = calls.Queue(client, device=device)
        client.create("image", pixels(kind).tobytes(), image=image(kind)["image"])
        width, height, slices = level_sizes(kind, 2)
        client.create("out", size=16 * width * height * slices)
        queue.finish(calls.copy("out", {"buffer": "image", "level": 2}, 16 * width, height, slices))
        assert client.read("out") == pixels(kind)[pixels(kind)[:, 3] == 2].tobytes()

        for place, field in [({"level": LEVELS}, ".level"), ({"level": 2, "origin": [width]}, "")]:
            copy = calls.copy("out", {"buffer": "image", **place}, 16)
            assert calls.invalid_field(queue.submit, copy) == f"commands[0].copy.from{field}"


@pytest.mark.parametrize("change, field", [({"levels": 16}, "levels"), ({"levels": 0}, "levels"),
                                           ({"rowPitch": 1024}, "rowPitch")])
def test_levels_that_cannot_be_are_refused(daemon, change, field):
    with calls.Client(daemon.socket) as client:
        shape = {**image("image2d")["image"], **change}
        assert calls.invalid_field(client.create, "image", image=shape) == f"buffer.image.{field}"
