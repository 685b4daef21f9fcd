# SPDX-License-Identifier: MIT
"""Test pictures, their file formats, and the comparison of results."""

import struct
from pathlib import Path
from typing import Any

import numpy as np

from suite import require

Array = Any


def scene(width: int, height: int) -> Array:
    """RGB from 0 to 1, with smooth parts, edges and noise."""
    y, x = np.mgrid[0:height, 0:width]
    rgb = np.stack([0.5 + 0.4 * np.sin(x / 9 + y / 23), 0.5 + 0.4 * np.cos(y / 7),
                    0.2 + 0.6 * ((x // 16 + y // 16) % 2)], -1)
    return np.clip(rgb + np.random.default_rng(1).normal(0, 0.02, rgb.shape), 0, 1)


def write_dng(path: Path, rgb: Array) -> None:
    """The picture as a camera's raw file: an RGGB mosaic of 12 bits."""
    height, width, _ = rgb.shape
    y, x = np.mgrid[0:height, 0:width]
    body = (rgb[y, x, y % 2 + x % 2] * 2000 + 64).astype("<u2").tobytes()
    byte, text, short, long = (1, "B"), (2, "B"), (3, "H"), (4, "I")
    ratio, signed_ratio = (5, "I"), (10, "i")

    def hundredths(*values: int) -> list[int]:
        return [number for value in values for number in (value, 100)]

    tags = [
        (254, long, [0]), (256, long, [width]), (257, long, [height]),  # the main image, its size
        (258, short, [16]), (259, short, [1]), (262, short, [32803]),  # bits, plain, a mosaic
        (271, text, list(b"zebind\0")), (272, text, list(b"scene\0")),
        (273, long, [8]), (277, short, [1]), (278, long, [height]), (279, long, [len(body)]),
        (33421, short, [2, 2]), (33422, byte, [0, 1, 1, 2]),  # the pattern
        (50706, byte, [1, 4, 0, 0]), (50708, text, list(b"zebind scene\0")),  # version, camera
        (50714, long, [64]), (50717, long, [4095]),  # black, white
        (50721, signed_ratio, hundredths(324, -154, -50, -97, 188, 4, 6, -20, 106)),  # from XYZ
        (50728, ratio, hundredths(90, 100, 80)),
        (50778, short, [21]),  # white balance, D65
    ]
    entries = b""
    for tag, kind, values in tags:
        data = struct.pack(f"<{len(values)}{kind[1]}", *values)
        if len(data) > 4:
            body, data = body + data + bytes(len(data) % 2), struct.pack("<I", 8 + len(body))
        entries += struct.pack("<HHI4s", tag, kind[0],
                               len(values) // (2 if kind in (ratio, signed_ratio) else 1), data)
    path.write_bytes(b"II*\0" + struct.pack("<I", 8 + len(body)) + body
                     + struct.pack("<H", len(tags)) + entries + bytes(4))


def hdr10_and_sdr(picture: Array, peak: float) -> tuple[Array, Array]:
    """An HDR10 frame in P010, and that frame through Hable's curve to BT.709, in unrounded NV12."""
    def to_ycbcr(red: float, blue: float) -> Array:
        luma = np.array([red, 1 - red - blue, blue])
        return np.array([
            219 * luma, 112 * ([0, 0, 1] - luma) / (1 - blue), 112 * ([1, 0, 0] - luma) / (1 - red)
        ]).T

    def halve(image: Array) -> Array:
        return (image[::2, ::2] + image[1::2, ::2] + image[::2, 1::2] + image[1::2, 1::2]) / 4

    def hable(x: Array) -> Array:
        return (x * (0.15 * x + 0.05) + 0.004) / (x * (0.15 * x + 0.5) + 0.06) - 1 / 15

    bt2020, bt709, black = to_ycbcr(0.2627, 0.0593), to_ycbcr(0.2126,
                                                              0.0722), np.array([16, 128, 128])
    pale = 0.15 + 0.5 * picture[..., :1] + 0.05 * picture  # stays inside BT.709's gamut
    coded = pale @ bt2020 + black
    luma, chroma = np.round(4 * coded[..., :1]) * 64, np.round(4 * halve(coded)[..., 1:]) * 64

    seen = np.concatenate([luma, chroma.repeat(2, 0).repeat(2, 1)], -1) * 255 / 65535
    root = ((seen - black) @ np.linalg.inv(bt2020))**(32 / 2523
                                                      )  # SMPTE ST 2084, with 1 for 100 nits
    light = 100 * ((root - 107 / 128) / (2413 / 128 - 2392 / 128 * root)) ** (16384 / 2610)
    light = light @ np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083],
                              [-0.0182, -0.1006, 1.1187]]).T
    brightest = light.max(-1, keepdims=True)
    light *= np.minimum(hable(brightest) / hable(peak), 1) / brightest
    full, half = (image ** (1 / 2.4) @ bt709 + black for image in (light, halve(light)))
    return np.append(luma, chroma).astype("<u2"), np.append(full[..., 0], half[..., 1:])


def read_pfm(path: Path) -> Array:
    _, size, _, data = path.read_bytes().split(b"\n", 3)
    width, height = map(int, size.split())
    return np.frombuffer(data, "<f4").reshape(height, width, 3)


def require_close(name: str, got: Array, expected: Array, tolerance: float,
                  border: int = 0) -> float:
    """Leaves out a border of the first two axes. Returns the largest error."""
    require(got.shape == expected.shape, f"{name}: the shape is {got.shape}, not {expected.shape}")
    if border:
        inside = np.s_[border:-border, border:-border]
        got, expected = got[inside], expected[inside]
    require(np.ptp(expected.astype(float)) > 10 * tolerance,
            f"{name}: the reference is too flat to show an error")
    error = np.abs(got.astype(float) - expected)
    wrong = np.count_nonzero(~(error <= tolerance))
    require(not wrong, f"{name}: {wrong} of {error.size} values are off by more than "
            f"{tolerance:g}, by up to {error.max():.3g}")
    return float(error.max())
