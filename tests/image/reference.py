"""Images as the OpenCL specification defines them, in exact arithmetic."""

import dataclasses
import itertools
import math
import struct
from fractions import Fraction

# Which channels each stored component gives.
ORDERS = {
    "r": ["r"], "a": ["a"], "rg": ["r", "g"], "rgba": [*"rgba"], "bgra": [*"bgra"],
    "srgba": [*"rgba"], "sbgra": [*"bgra"], "depth": ["r"], "luminance": ["rgb"],
    "intensity": ["rgba"], "rgb": [*"bgr"],
}
CHANNELS = {
    "unorm_int8": "B", "unorm_int16": "H", "snorm_int8": "b", "snorm_int16": "h",
    "signed_int8": "b", "signed_int16": "h", "signed_int32": "i",
    "unsigned_int8": "B", "unsigned_int16": "H", "unsigned_int32": "I",
    "half_float": "e", "float": "f",
}
PACKED = {"unorm_short_565": (5, 6, 5), "unorm_short_555": (5, 5, 5),
          "unorm_int_101010": (10, 10, 10)}


@dataclasses.dataclass(frozen=True)
class Format:
    order: str
    channel: str

    def __str__(self):
        return f"{self.order}-{self.channel}"

    @property
    def suffix(self):
        """Of read_image and write_image."""
        return {"signed": "i", "unsigned": "ui"}.get(self.channel.split("_")[0], "f")

    @property
    def color_code(self):
        return {"f": "f", "i": "i", "ui": "I"}[self.suffix]

    @property
    def pixel_bytes(self):
        if self.channel in PACKED:
            return math.ceil(sum(PACKED[self.channel]) / 8)
        return len(ORDERS[self.order]) * struct.calcsize(CHANNELS[self.channel])

    @property
    def limits(self):
        code = CHANNELS[self.channel]
        bits = 8 * struct.calcsize(code)
        return (-2 ** (bits - 1), 2 ** (bits - 1) - 1) if code.islower() else (0, 2 ** bits - 1)

    def components(self, pixel):
        if self.channel in PACKED:
            rest = int.from_bytes(pixel, "little")
            for bits in PACKED[self.channel]:
                rest, code = divmod(rest, 2 ** bits)
                yield Fraction(code, 2 ** bits - 1)
            return
        for (code,) in struct.iter_unpack("<" + CHANNELS[self.channel], pixel):
            yield max(Fraction(code, self.limits[1]), -1) if "norm" in self.channel else code

    def read(self, pixel):
        color = {"r": 0, "g": 0, "b": 0, "a": 1}
        for names, value in zip(ORDERS[self.order], self.components(pixel)):
            if self.order in ("srgba", "sbgra") and names != "a":
                value = value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4
            if self.channel == "float" and abs(value) < 2 ** -126:
                value = math.copysign(0, value)  # OpenCL allows it, and Intel's compiler does it
            color.update(dict.fromkeys(names, value))
        return list(color.values())

    @property
    def border(self):
        return self.read(bytes(self.pixel_bytes))

    def store(self, value):
        code = CHANNELS[self.channel]
        if code == "e" and abs(value) >= 65520:
            value = math.copysign(math.inf, value)
        elif "norm" in self.channel:
            lowest = -1 if self.channel.startswith("snorm") else 0
            value = 0 if math.isnan(value) else min(max(value, lowest), 1)
            value = round(Fraction(value) * self.limits[1])
        elif self.suffix != "f":
            value = min(max(value, self.limits[0]), self.limits[1])
        return struct.pack("<" + code, value)

    def write(self, color):
        return b"".join(self.store(color["rgba".index(name)]) for name in ORDERS[self.order])


def taps(sampler, coordinate, size):
    """(index, weight) along one axis. An index outside the image stands for the border."""
    addressing, position = sampler["addressing"], Fraction(coordinate)
    if addressing == "repeat":
        position -= math.floor(position)
    elif addressing == "mirrored_repeat":
        position = abs(position - 2 * round(position / 2))
    if sampler["normalized"]:
        position *= size

    found = [(math.floor(position), 1)]
    if sampler["filter"] == "linear":
        first, weight = divmod(position - Fraction(1, 2), 1)
        found = [(first, 1 - weight), (first + 1, weight)]
    if addressing == "repeat":
        return [(index % size, weight) for index, weight in found]
    if addressing == "clamp":
        return found
    return [(min(max(index, 0), size - 1), weight) for index, weight in found]


def sample(form, data, sizes, axes):
    """Blend the pixels that `axes`, the taps along x, y and z, select."""
    color = [0] * 4
    for corner in itertools.product(*axes):
        pixel, index = form.border, 0
        if all(0 <= place < size for (place, _), size in zip(corner, sizes)):
            for (place, _), size in reversed(list(zip(corner, sizes))):
                index = index * size + place
            pixel = form.read(data[index * form.pixel_bytes:(index + 1) * form.pixel_bytes])
        weight = math.prod(weight for _, weight in corner)
        color = [total + weight * value for total, value in zip(color, pixel)]
    return color
