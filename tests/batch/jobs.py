"""The dispatches on which zebind is compared with Intel's driver."""

import collections
import pathlib

from support import conformance, kernels, wire

Job = collections.namedtuple("Job", "name zebin buffers dispatch")

SOURCE = pathlib.Path(__file__).with_name("jobs.cl").read_text()


def image(name, kind, order, channel, **sizes):
    return {"name": name, "image": {"kind": kind, "order": order, "channel": channel, **sizes}}


BUFFERS = [
    {"name": "small", "size": 4096},
    {"name": "large", "size": 40000},
    image("photo", "image2d", "bgra", "unorm_int8", width=100, height=30),
    image("grey", "image2d", "r", "half_float", width=64, height=8),
    image("layers", "image2d_array", "rg", "unsigned_int16", width=30, height=6, layers=3),
    image("volume", "image3d", "rgba", "unsigned_int32", width=8, height=4, depth=3),
    image("line", "image1d_buffer", "r", "unsigned_int8", width=1024),
]
SMALL, LARGE, PHOTO, GREY, LAYERS, VOLUME, LINE = ({"buffer": each["name"]} for each in BUFFERS)


def sampler(normalized, addressing, filter):
    return {"sampler": {"normalized": normalized, "addressing": addressing, "filter": filter}}


def dispatch(kernel, size, local, *args, **rest):
    return {"kernel": kernel, "global": size, "args": list(args), **rest,
            **({"local": local} if local else {})}


SCALE = SMALL, LARGE, {"real": 0.5}, {"integer": 999}
VALUES = wire.inline(bytes(range(48))), wire.inline(b"abcd"), {"null": True}
DISPATCHES = {
    "line": dispatch("scale", [1024], [64], *SCALE),
    "odd-line": dispatch("scale", [1000], [40], *SCALE, offset=[7]),
    "many-groups": dispatch("scale", [1 << 20], None, *SCALE),
    "box": dispatch("ids", [32, 8, 4], [8, 4, 2], LARGE, offset=[1, 2, 3]),
    "odd-box": dispatch("ids", [600, 10, 4], [3, 5, 2], LARGE),
    "non-uniform": dispatch("ids", [19, 11], [8, 4], LARGE),
    "values": dispatch("values", [1], [1], SMALL, *VALUES),
    "slm": dispatch("tiles", [64, 64], [16, 16], LARGE, {"local": 1024}),
    "large-slm": dispatch("tiles", [256], [256], LARGE, {"local": 40 << 10}),
    "private": dispatch("private_array", [64], [32], LARGE, {"integer": 3}),
    "printf": dispatch("report", [1], [1], {"integer": 5}),
}
IMAGE_DISPATCHES = {
    "linear": dispatch("resample", [64, 8], [16, 4], PHOTO, sampler(True, "repeat", "linear"),
                       GREY),
    "nearest": dispatch("resample", [60, 8], None, GREY, sampler(False, "clamp", "nearest"), PHOTO),
    "slices": dispatch("slices", [8, 4, 3], [8, 4, 1], LAYERS, VOLUME, LINE),
    "in-place": dispatch("in_place", [64, 8], [8, 8], GREY),
}

HEAPLESS = "nvl-p-26", "cri-26"

# Conformance cases with what jobs.cl cannot ask for.
STORED = "large_grf", "dpas_8", "dpas_16", "spill_large", "calls_stack"


def job(name, zebin, buffers, its_dispatch):
    used = {argument.get("buffer") for argument in its_dispatch["args"]}
    return Job(name, zebin, [each for each in buffers if each["name"] in used], its_dispatch)


def stored(build, names):
    """The first dispatch of each of these conformance cases."""
    runs = {case.name: case for case in conformance.cases(build) if case.name in names}
    return [job(name, case.zebin, case.content["run"]["buffers"],
                case.content["run"]["dispatches"][0]) for name, case in runs.items()]


def compiled(build, addressing):
    flags = ["-stateful_address_mode", addressing] if build.endswith("26") else []
    return kernels.compile_source(SOURCE, build, "-cl-std=CL2.0", flags=flags)


def bindless(build, name):
    """Intel's driver compiles bindless programs again, which is slow, so this is a single job."""
    return [job(name, compiled(build, "bindless"), BUFFERS, (DISPATCHES | IMAGE_DISPATCHES)[name])]


def usual(build):
    """With binding tables, where a product has those."""
    zebin = compiled(build, "bindless" if build in HEAPLESS else "bindful")
    dispatches = DISPATCHES | ({} if build.startswith(("pvc", "cri")) else IMAGE_DISPATCHES)
    jobs = [job(name, zebin, BUFFERS, each) for name, each in dispatches.items()]
    return jobs + ([] if build in ("dg2-26", "mtl-26") else stored(build, STORED))
