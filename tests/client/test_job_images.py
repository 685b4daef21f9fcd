# SPDX-License-Identifier: MIT
"""Levels and samples, as job files spell them."""

import json

import numpy as np
import PIL.Image
import pytest

from support import kernels

SOURCE = """
#pragma OPENCL EXTENSION cl_khr_mipmap_image : enable
#pragma OPENCL EXTENSION cl_khr_mipmap_image_writes : enable
#pragma OPENCL EXTENSION cl_khr_gl_msaa_sharing : enable

kernel void halve(read_only image2d_t from, sampler_t sampler, write_only image2d_t to, int level)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 centre = (convert_float2(at) + 0.5f) / (float2)(get_global_size(0), get_global_size(1));
    write_imagef(to, at, level, read_imagef(from, sampler, centre, level - 1.0f));
}

kernel void look(read_only image2d_t image, sampler_t sampler, float lod, global float *out)
{
    *out = read_imagef(image, sampler, (float2)(0, 0), lod).x;
}

kernel void resolve(read_only image2d_msaa_t image, global float *out)
{
    for (int i = 0; i < get_image_num_samples(image); i++)
        out[get_global_id(0)] += read_imagef(image, (int2)(get_global_id(0), 0), i).x;
}
"""
HALVING = """run:
  - kernel: halve
    global: [2, 1]
    args: [image, {filter: linear, normalized: true}, image, 1]"""
PIXELS = "type: float, values: [[0, 2, 4, 6], [8, 10, 12, 14]]"


@pytest.fixture
def run(zebinctl):
    zebin = kernels.compile_source(SOURCE, "bmg-26", "-cl-std=CL3.0")
    (zebinctl.folder / "k.zebin").write_bytes(zebin)
    return zebinctl.run


def results(run, job):
    return json.loads(run(job, "--json").stdout)["buffers"]


@pytest.mark.parametrize("keys, printed", [
    ("image: {levels: 2}", [0, 2, 4, 6, 8, 10, 12, 14, 5, 9]),
    ("image: {levels: all}", [0, 2, 4, 6, 8, 10, 12, 14, 5, 9, 0]),
    ("image: {levels: all}, level: 1", [[5, 9]]),
])
def test_contents_fill_the_first_level_and_a_kernel_the_next(run, keys, printed):
    job = f"buffers: {{image: {{{PIXELS}, {keys}, print: true}}}}\n{HALVING}"
    assert results(run, job) == {"image": printed}


def test_one_level_is_saved_and_compared(run, tmp_path):
    run(f"""buffers:
  image: {{type: uchar, values: [[0, 2, 4, 6], [8, 10, 12, 14]], image: {{levels: 3}},
          level: 1, expect: [5, 9], save: small.png}}\n{HALVING}""")
    assert np.array(PIL.Image.open(tmp_path / "small.png")).tolist() == [[5, 9]]


@pytest.mark.parametrize("sampler, seen", [
    ("", 20), ("level_filter: linear", 17.5), ("min_lod: 2", 30), ("max_lod: 0.25", 10)])
def test_contents_may_fill_every_level_and_a_sampler_chooses(run, sampler, seen):
    job = f"""buffers:
  image: {{type: float, shape: [1, 4], values: [10, 11, 12, 13, 20, 21, 30], image: {{levels: 3}}}}
run: [{{kernel: look, global: 1, args: [image, {{{sampler}}}, 0.75, {{count: 1}}]}}]"""
    assert results(run, job) == {"out": [seen]}


def test_samples_are_a_dimension_of_the_shape(run):
    job = """buffers: {image: {type: float, shape: [4, 1, 2], range: 8}}
run: [{kernel: resolve, global: image.width, args: [image, {count: 2}]}]"""
    assert results(run, job) == {"out": [12, 16]}


@pytest.mark.parametrize("keys, complaint", [
    (f"{PIXELS}, image: {{levels: 4}}", "at most 3 levels"),
    (f"{PIXELS}, level: 0", "an image that has 'levels'"),
    (f"{PIXELS}, image: {{levels: 2}}, level: 2", "are 0 to 1"),
    (f"{PIXELS}, image: {{levels: 2}}, save: all.png", "a PNG holds one level"),
    ("type: float, shape: [2, 4], range: 9, image: {levels: 2}", "has 10, and its first level 8"),
])
def test_mistakes_are_named(run, keys, complaint):
    assert complaint in run(f"buffers: {{image: {{{keys}}}}}\n{HALVING}", status=3).stderr
