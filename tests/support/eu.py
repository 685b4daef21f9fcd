"""Assemble a few instructions with iga64, and run them as one EU thread on each of its paths."""

import pathlib
import re
import subprocess
import tempfile

import numpy as np

from support import kernels, paths

RUN_THREAD = paths.BUILD / "tests/eu/run-thread"
GRF_COUNT = 128
# Target: iga64's platform, the bytes in a register, and the instruction that ends a thread.
TARGETS = {
    "bdw": ("8", 32, "(W) send (8) null r127 0x27 0x02000010 {EOT}"),
    "skl": ("9", 32, "(W) send (8) null r127 0x27 0x02000010 {EOT}"),
    "icllp": ("11", 32, "(W) send (8) null r127 0x27 0x02000010 {EOT}"),
    "tgllp": ("12p1", 32, "(W) send.ts (8) null r127 null 0x0 0x02000010 {EOT}"),
    "dg2": ("12p71", 32, "(W) send.gtwy (8) null r127 null:0 0x0 0x02000010 {EOT}"),
    "pvc": ("12p72", 64, "(W) send.gtwy (1) null r127 null:0 0x0 0x02000010 {EOT}"),
    "bmg": ("2", 64, "(W) send.gtwy (1) null r127 null:0 0x0 0x02000010 {EOT}"),
    "cri": ("3pxpc", 64, "(W) sendg.gtwy (1) null r127:1 null:0 0x0 {EOT}"),
}
KEEP_DENORMALS = "(W) or (1) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x4C0:uw\n"


class Stopped(Exception):
    """The thread did not end; the text is 'at OFFSET: REASON'."""


def assemble(text, target):
    platform, _, end = TARGETS[target]
    command = paths.intel_22("iga64")
    if target in ("bmg", "cri"):
        kernels.require_intel_current()
        command = [paths.INTEL_CURRENT, "iga64"]
    with tempfile.TemporaryDirectory() as folder:
        source, binary = pathlib.Path(folder, "k.asm"), pathlib.Path(folder, "k.bin")
        # iga64 wants each label on a line of its own.
        source.write_text(re.sub(r"^ *([A-Z]+:)", r"\1\n", f"{text}\n{end}\n", flags=re.M))
        result = subprocess.run([*command, "-a", f"-p={platform}", source, "-o", binary],
                                capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return binary.read_bytes()


class Registers:
    def __init__(self, data, grf_bytes):
        self.data, self.grf_bytes = data, grf_bytes

    def array(self, number, dtype, count):
        return np.frombuffer(self.data, dtype, count, number * self.grf_bytes)

    def __call__(self, number, dtype, count=8):
        return self.array(number, dtype, count).tolist()


def run(code, target="tgllp", lanes=0xFFFFFFFF, **registers):
    """The code is text, or what assemble() gave. Registers are given as r2=array. The result is
    called with a register's number and a type."""
    code = assemble(code, target) if isinstance(code, str) else code
    grf_bytes = TARGETS[target][1]
    state = bytearray(GRF_COUNT * grf_bytes)
    for name, values in registers.items():
        start = int(name[1:]) * grf_bytes
        state[start:start + values.nbytes] = values.tobytes()
    result = subprocess.run([RUN_THREAD, target, str(lanes)], capture_output=True,
                            input=bytes(state) + code)
    if result.returncode:
        reasons = set(result.stderr.decode().splitlines())
        assert result.returncode == 1 and len(reasons) == 1, result.stderr.decode()
        raise Stopped(reasons.pop())
    general, *others = np.frombuffer(result.stdout, "u1").reshape(-1, len(state))
    assert others
    for other in others:
        np.testing.assert_array_equal(other, general)
    return Registers(general.tobytes(), grf_bytes)


def typed(dtype):
    """u32(1, 2) is an array of those; one value stands for sixteen of it."""
    return lambda *values: np.array(values * 16 if len(values) == 1 else values, dtype)


u8, i8, u16, i16, u32, i32, u64, i64, f16, f32, f64 = map(
    typed, "u1 i1 u2 i2 u4 i4 u8 i8 f2 f4 f8".split())
