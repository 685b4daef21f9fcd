"""Compares our decoder with Intel's disassembler."""

import dataclasses
import pathlib
import re
import subprocess
import tempfile

from isa import syntax
from support import kernels, paths

GEN_SFIDS = "null - smpl gtwy dc2 rc urb ts vme dcro dc0 pixi dc1 cre - -".split()


@dataclasses.dataclass(frozen=True)
class Generation:
    name: str
    isa: int  # enum hw_isa
    platform: str  # iga64's name
    targets: tuple
    needs_current: bool = False

    @property
    def is_xe(self):
        return self.isa >= 3

    def iga64(self, options, data):
        if self.needs_current:
            kernels.require_intel_current()
        command = [paths.INTEL_CURRENT, "iga64"] if self.needs_current else paths.intel_22("iga64")
        with tempfile.TemporaryDirectory() as folder:
            source, output = pathlib.Path(folder, "in"), pathlib.Path(folder, "out")
            source.write_bytes(data)
            ran = subprocess.run([*command, f"-p={self.platform}", "-n", *options, source,
                                  "-o", output], capture_output=True, text=True, errors="replace")
            assert output.exists(), ran.stderr[-2000:]
            return output.read_bytes(), ran.stderr

    def assemble(self, lines):
        return self.iga64(["-a"], "\n".join(lines).encode())[0]

    def theirs(self, instructions):
        """iga64's line for each instruction, or None where it finds an error."""
        options = ["-d", "--output-on-fail", "-Xprint-hex-floats", "-Xprint-pc",
                   "-Xno-print-bfnexprs"]
        text, complaints = self.iga64(options, b"".join(instructions))
        refused = {int(offset, 0) for offset in re.findall(r"offset (\w+): error", complaints)}
        lines = re.findall(r"^/\* \[(\w+)\] +\*/(.*)", text.decode(errors="replace"), re.M)
        assert len(lines) == len(instructions)
        return [None if int(offset, 16) in refused else line for offset, line in lines]

    def ours(self, instructions):
        return subprocess.run([paths.BUILD / "tests/isa/disassemble", str(self.isa)], check=True,
                              input=b"".join(instructions),
                              stdout=subprocess.PIPE).stdout.decode().splitlines()


GENERATIONS = [
    Generation("gen8", 0, "8", ("bdw",)),
    Generation("gen9", 1, "9", ("skl",)),
    Generation("gen11", 2, "11", ("icllp",)),
    Generation("xe-lp", 3, "12p1", ("tgllp",)),
    Generation("xe-hpg", 4, "12p71", ("dg2", "mtl")),
    Generation("xe-hpc", 5, "12p72", ("pvc",)),
    Generation("xe2", 6, "2", ("lnl", "bmg"), needs_current=True),
    Generation("xe3", 7, "3", ("ptl",), needs_current=True),
    Generation("xe3p", 8, "3pxpc", ("nvl-p", "cri"), needs_current=True),
]


def split(code):
    instructions, offset = [], 0
    while offset + 8 <= len(code):
        size = 8 if code[offset + 3] & 0x20 else 16
        if offset + size <= len(code):  # padding can end halfway through one
            instructions.append(code[offset:offset + size])
        offset += size
    return instructions


def restate_send(generation, theirs):
    """Rewrites iga64's send as we show one: two sources, and only the real extended bits."""
    opcode, _, sfid = theirs["opcode"].partition(".")
    *registers, extended, descriptor = theirs["operands"]
    if len(registers) == 2:
        registers.append("null:0")
    length = re.search(r":(\d+)$", registers[2])
    length = length and int(length[1])
    if "a0" in extended:
        offset, _, address = extended.rpartition(":")
        extended = f"{offset or '0x0'}:{address}"
        if generation.isa >= 6 and sfid == "ugm":
            theirs["options"] = sorted({*theirs["options"], "ExBSO"})
    else:
        bits = int(extended, 0)
        sfid = sfid or GEN_SFIDS[bits & 15]
        length = bits >> 6 & 31 if generation.isa <= 3 else length
        extended = f"0x{bits & ~0x7ff:X}"
    if length and registers[2].startswith("null"):
        length = 0
    theirs["opcode"] = opcode.replace("sends", "send") + ("." + sfid if sfid else "")
    theirs["operands"] = [*map(syntax.register, registers), length, extended,
                          descriptor if "a0" in descriptor else f"0x{int(descriptor, 0):X}"]


def general_send_operands(texts):
    """Of a sendg. iga64 shows no second source after a list of registers."""
    dst, src0, *rest = texts
    if "[s0" in src0 and not re.search(r":\d+$", rest[0]):
        rest.insert(0, "null:0")
    src1, *scalars, descriptor = rest
    sources = [source.rpartition(":") for source in (src0, src1)]
    return [syntax.register(dst), *(syntax.register(place) for place, _, _ in sources),
            sources[0][2], None if src1.startswith("null") else sources[1][2], " ".join(scalars),
            int(descriptor, 0)]


def agrees(theirs, ours):
    if isinstance(theirs, dict):
        return theirs.keys() == ours.keys() and all(agrees(theirs[key], ours[key]) for key in ours)
    if isinstance(theirs, list) and theirs and not isinstance(theirs[0], int):
        return len(theirs) == len(ours) and all(map(agrees, theirs, ours))
    return theirs is None or theirs == ours


def same(generation, their_line, our_line):
    if our_line.startswith("error"):
        return False
    ours = syntax.parse(our_line)
    theirs = syntax.parse(their_line, (ours["lanes"] or [1])[0])
    if theirs["opcode"].startswith("sendg") and ours["opcode"].startswith("sendg"):
        for line in theirs, ours:
            line["operands"] = general_send_operands(line["operands"])
    elif theirs["opcode"].startswith("send"):
        restate_send(generation, theirs)
        *registers, extended, descriptor = ours["operands"]
        length = registers[2].partition(":")[2]
        ours["operands"] = [*map(syntax.register, registers), int(length) if length else None,
                            extended, descriptor]
    return agrees(theirs, ours)


def describe(instruction, their_line, our_line):
    return f"{instruction.hex()}\n  iga64: {' '.join(str(their_line).split())}\n  ours:  {our_line}"
