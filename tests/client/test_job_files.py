"""Buffers from and to raw files, NumPy arrays and PNGs."""

import os

import numpy as np
import pytest
from PIL import Image

RANDOM = np.random.default_rng(7)
GRID = np.arange(24).reshape(2, 3, 4)


def convert(zebinctl, buffer, **options):
    return zebinctl.run(f"buffers: {{b: {{{buffer}}}}}\nrun: [{{kernel: nothing, global: 1}}]",
                        **options)


@pytest.mark.parametrize("array", [
    *(GRID.astype(code) for code in "i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8 >f4 >i2 ?".split()),
    np.asfortranarray(GRID.astype("f4")),
], ids=lambda array: array.dtype.str)
def test_arrays_keep_their_values_and_shape(zebinctl, array):
    np.save(zebinctl.folder / "in.npy", array)
    convert(zebinctl, "file: in.npy, save: out.npy")
    out = np.load(zebinctl.folder / "out.npy")
    assert out.itemsize == array.itemsize and np.array_equal(out, array)


def test_vectors_of_three_are_padded_only_on_the_device(zebinctl):
    points = np.arange(6.0).reshape(2, 3)
    np.save(zebinctl.folder / "in.npy", points)
    convert(zebinctl, "type: float3, file: in.npy, save: out.npy, expect: in.npy")
    assert np.array_equal(np.load(zebinctl.folder / "out.npy"), points)
    convert(zebinctl, "type: float3, file: in.npy, save: out.bin")
    assert list(np.fromfile(zebinctl.folder / "out.bin", "f4")) == [0, 1, 2, 0, 3, 4, 5, 0]


def test_an_array_of_another_type_is_converted_only_when_asked(zebinctl):
    np.save(zebinctl.folder / "in.npy", np.array([1.5]))
    job = "run: [{{kernel: twice, global: 1, args: [{{file: in.npy{}}}]}}]"
    assert "add 'type: float'" in zebinctl.run(job.format(""), status=3).stderr
    assert zebinctl.results(job.format(", type: float")) == {"data": [3]}
    assert "1.5, which does not fit int" in zebinctl.run(job.format(", type: int"), status=3).stderr


@pytest.mark.parametrize("mode", ["RGBA", "RGB", "L", "LA", "P", "1"])
def test_any_png_goes_through_an_image(zebinctl, mode):
    picture = Image.fromarray(RANDOM.integers(0, 256, (5, 7, 4), dtype="u1")).convert(mode)
    picture.save(zebinctl.folder / "in.png")
    zebinctl.run("""buffers: {in: {file: in.png}, out: {like: in, save: out.png}}
run: [{kernel: invert, global: in, args: [in, out]}]""")
    expected = np.array(Image.open(zebinctl.folder / "in.png").convert("RGBA"))
    expected[..., :3] ^= 255
    assert np.array_equal(Image.open(zebinctl.folder / "out.png"), expected)


def test_a_png_as_floats_and_as_sixteen_bits(zebinctl):
    grey = RANDOM.integers(0, 65536, (3, 5), dtype="u2")
    Image.fromarray(grey).save(zebinctl.folder / "in.png")
    convert(zebinctl, "type: float, file: in.png, save: out.npy")
    np.testing.assert_allclose(np.load(zebinctl.folder / "out.npy"), grey / 65535, rtol=1e-6)
    convert(zebinctl, "file: out.npy, save: out.png")
    assert np.array_equal(Image.open(zebinctl.folder / "out.png"), grey)


def test_rgb_has_no_alpha(zebinctl):
    colours = RANDOM.integers(0, 256, (2, 3, 3), dtype="u1")
    Image.fromarray(colours).save(zebinctl.folder / "in.png")
    convert(zebinctl, "type: uchar3, file: in.png, save: out.png")
    assert np.array_equal(Image.open(zebinctl.folder / "out.png"), colours)


def test_raw_bytes_through_standard_input_and_output(zebinctl):
    data = RANDOM.bytes(200_000)
    assert convert(zebinctl, "file: '-', save: '-'", input=data, text=False).stdout == data


@pytest.mark.parametrize("name, cut, cause", [
    ("in.npy", -1, "cut short"), ("in.npy", 20, "damaged header"), ("in.npy", 3, "neither"),
    ("in.png", -30, "cut short"), ("in.png", 12, "cut short"),
])
def test_damaged_files_are_refused(zebinctl, name, cut, cause):
    np.save(zebinctl.folder / "in.npy", GRID)
    Image.fromarray(RANDOM.integers(0, 256, (9, 9), dtype="u1")).save(zebinctl.folder / "in.png")
    path = zebinctl.folder / name
    path.write_bytes(path.read_bytes()[:cut])
    assert cause in convert(zebinctl, f"file: {name}", status=3).stderr


@pytest.mark.parametrize("second, dispatch, status", [
    ("save: new.bin", "{kernel: stray, global: 1, args: [0x7000000000]}", 8),
    ("save: new.bin, expect: 1", "{kernel: nothing, global: 1}", 1),
    ("save: no/folder.bin", "{kernel: nothing, global: 1}", 12),
    ("save: ./old.bin", "{kernel: nothing, global: 1}", 3),
])
def test_a_failed_job_leaves_files_as_they_were(zebinctl, second, dispatch, status):
    (zebinctl.folder / "old.bin").write_text("precious")
    job = zebinctl.write_job(f"""buffers:
  a: {{type: int, count: 1, save: old.bin}}
  b: {{type: int, count: 1, {second}}}
run: [{dispatch}]""")
    before = sorted(os.listdir(zebinctl.folder))
    zebinctl("run", job, status=status)
    assert sorted(os.listdir(zebinctl.folder)) == before
    assert (zebinctl.folder / "old.bin").read_text() == "precious"


def test_saving_keeps_links_and_modes_and_may_replace_the_input(zebinctl):
    target = zebinctl.folder / "target.bin"
    np.array([4], "f4").tofile(target)
    target.chmod(0o640)
    (zebinctl.folder / "link").symlink_to("target.bin")
    zebinctl.run("run: [{kernel: twice, global: 1, args: [{file: link, save: link}]}]")
    assert (zebinctl.folder / "link").is_symlink() and target.stat().st_mode & 0o777 == 0o640
    assert list(np.fromfile(target, "f4")) == [8]


def test_a_buffer_can_be_both_saved_and_printed(zebinctl):
    job = "run: [{kernel: twice, global: 1, args: [{values: [2], save: out.npy, print: true}]}]"
    assert zebinctl.results(job) == {"data": [4]}
    assert list(np.load(zebinctl.folder / "out.npy")) == [4]
