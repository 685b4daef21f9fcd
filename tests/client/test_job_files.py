"""Buffers from and to raw files, NumPy arrays and PNGs."""

import os
import struct

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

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


@pytest.mark.parametrize("chunk, data", [
    (b"tEXt", b"a\0b"), (b"gAMA", struct.pack(">I", 45455)), (b"sRGB", b"\0"),
    (b"cHRM", struct.pack(">8I", 31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000)),
], ids=["plain", "gAMA", "sRGB", "cHRM"])
def test_grey_depends_on_the_samples_alone(zebinctl, chunk, data):
    colours = RANDOM.integers(0, 256, (8, 8, 3), dtype="u1")
    chunks = PngImagePlugin.PngInfo()
    chunks.add(chunk, data)
    Image.fromarray(colours).save(zebinctl.folder / "in.png", pnginfo=chunks)
    assert chunk in (zebinctl.folder / "in.png").read_bytes()
    convert(zebinctl, "type: uchar, file: in.png, save: out.npy")
    grey = colours @ [0.2126, 0.7152, 0.0722]
    np.testing.assert_allclose(np.load(zebinctl.folder / "out.npy"), grey, atol=1.01)


def test_sixteen_bits_as_bytes_get_a_warning(zebinctl):
    Image.fromarray(np.array([[0, 0x1212, 0xffff]], "u2")).save(zebinctl.folder / "in.png")
    result = convert(zebinctl, "type: uchar, file: in.png, expect: [[0, 0x12, 0xff]]")
    assert "in.png has 16 bits in each sample, and uchar keeps only 8" in result.stderr
    assert "16 bits" not in convert(zebinctl, "type: ushort, file: in.png").stderr


@pytest.mark.parametrize("name, data, kind, warned", [
    ("in.txt", b"1 2 3 4\n", "float", True),
    ("in.txt", b"1234", "int", True),
    ("in.dat", b"1.5e+00\r\n-2\t nan", "float", True),
    ("in.dat", b"# time, in \xc2\xb5s\n1\n2\n3", "float", True),
    ("in.dat", "温度,时间\n1,2\n3,".encode(), "float", True),
    ("in", "1;2;3".encode("utf-16"), "float", True),
    ("in.bin", b"1,2,3,40", "float", True),
    ("in.txt", b"1 2 3 4\n", "uchar", True),
    ("in.bin", b"1 2 3 4\n", "uchar", False),
    ("in.txt", b"words to count\n", "uchar", False),
    ("in.dat", np.array([1, 2.5], "f4").tobytes(), "float", False),
    ("in.dat", np.array([0.1, 3.3, 10.1], "f4").tobytes(), "float", False),
])
def test_text_that_is_read_as_raw_numbers_gets_a_warning(zebinctl, name, data, kind, warned):
    (zebinctl.folder / name).write_bytes(data)
    result = convert(zebinctl, f"type: {kind}, file: {name}, save: out.bin")
    assert (f"job.yaml:2: {name} looks like text" in result.stderr) == warned
    assert (zebinctl.folder / "out.bin").read_bytes() == data


def test_text_is_named_as_the_cause_of_a_wrong_size(zebinctl):
    (zebinctl.folder / "in.txt").write_text("1 2 3")
    assert "looks like text" in convert(zebinctl, "type: int, expect: in.txt", status=3).stderr


def test_a_file_that_is_named_as_another_format_gets_a_warning(zebinctl):
    (zebinctl.folder / "in.pgm").write_bytes(b"P5 1 1 255\n\0")
    assert "in.pgm is named as a Netpbm image" in convert(zebinctl, "file: in.pgm").stderr


@pytest.mark.parametrize("name, meant", [
    ("o.csv", "CSV"), ("o.JPG", "a JPEG"), ("o.txt", "text"), ("o.npy.gz", "a compressed file"),
    ("o.bin", None), ("o.dat", None), ("o", None),
])
def test_raw_bytes_under_another_formats_name_get_a_warning(zebinctl, name, meant):
    stderr = convert(zebinctl, f"type: int, values: [7], save: {name}").stderr
    assert f"{name} will hold raw bytes, not {meant}" in stderr if meant else "raw" not in stderr
    assert (zebinctl.folder / name).read_bytes() == struct.pack("<i", 7)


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
