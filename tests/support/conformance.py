"""Run conformance cases through a daemon and compare with their expected values.

A suite is a folder with cases/NAME.json and zebins.tar.xz, whose members are BUILD/NAME.zebin.
"""

import base64
import collections
import json
import math
import struct

from support import kernels, miscompiled, paths, wire

Case = collections.namedtuple("Case", "name build zebin content")

FORMATS = {
    "int8": "b", "uint8": "B", "int16": "h", "uint16": "H", "int32": "i", "uint32": "I",
    "int64": "q", "uint64": "Q", "float16": "e", "float32": "f", "float64": "d",
}


def ordinal(value, code):
    """A float's place among all floats of its width; neighbours differ by one."""
    raw = struct.pack(f"<{code}", value)
    bits, sign = int.from_bytes(raw, "little"), 1 << (len(raw) * 8 - 1)
    return sign - bits if bits & sign else bits


def agrees(got, want, code, expect):
    if got == want:
        return True
    if code not in "efd":
        return abs(got - want) <= expect.get("atol", 0)
    if not (math.isfinite(got) and math.isfinite(want)):
        return math.isnan(got) and math.isnan(want)
    if abs(ordinal(got, code) - ordinal(want, code)) <= expect.get("ulp", 0):
        return True
    return abs(got - want) <= expect.get("atol", 0) + expect.get("rtol", 0) * abs(want)


def difference(case, result):
    """The first way in which a result departs from its case, or None."""
    for name, expect in case["expect"].items():
        want, got = base64.b64decode(expect["base64"]), result["buffers"].get(name, b"")
        if got == want:
            continue
        if len(got) != len(want):
            return f"{name}: {len(got)} bytes, expected {len(want)}"
        code = FORMATS[expect["type"]]
        lanes = expect.get("lanes")  # [used, stored]: a 3-vector's fourth lane is padding
        pairs = zip(struct.iter_unpack(f"<{code}", got), struct.iter_unpack(f"<{code}", want))
        for index, ((a,), (b,)) in enumerate(pairs):
            if not (lanes and index % lanes[1] >= lanes[0]) and not agrees(a, b, code, expect):
                return f"{name}[{index}] is {a!r}, expected {b!r}"
    if "printf" in case and sorted(result["printf"].splitlines()) != sorted(case["printf"]):
        return f"printf gave {result['printf'][:200]!r}"
    return None


def cases(build, groups=None, suite=paths.CONFORMANCE):
    for (its_build, name), zebin in kernels.stored(suite).items():
        if its_build == build:
            contents = json.loads((suite / "cases" / f"{name}.json").read_text())
            for content in contents if isinstance(contents, list) else [contents]:
                if groups is None or content["group"] in groups:
                    if suite == paths.CONFORMANCE:
                        miscompiled.amend(name, build, content)
                    yield Case(name, build, zebin, content)


def attempt(daemon, case, driver=None, **fields):
    """What went wrong with one case, or None."""
    try:
        with daemon.connect() as connection:
            job = {"zebin": wire.inline(case.zebin), **case.content["run"], **fields}
            result = connection.run(job)
            devices = connection.call("ListDevices")["devices"]
    except (wire.CallError, OSError) as error:
        return f"{type(error).__name__}: {error}"
    used = next(device for device in devices if device["name"] == result["summary"]["device"])
    if driver and used["driver"] != driver:
        return f"ran on {used['name']}, whose driver is not {driver}"
    if result["findings"]:
        return [finding["message"] for finding in result["findings"]]
    return difference(case.content, result)


def failures(daemon, build, groups=None, driver=None, **fields):
    """{case name: problem} for one build."""
    problems = {case.name: attempt(daemon, case, driver, **fields)
                for case in cases(build, groups)}
    assert problems, f"no cases for {build}"
    return {name: problem for name, problem in problems.items() if problem}
