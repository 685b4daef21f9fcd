"""Reads a line of assembly, iga64's or ours, into a form in which the two can be compared.

The two differ in what they leave out. So a part that iga64 does not show is None, and a region is
compared by the elements that it gives the instruction's lanes.
"""

import functools
import re
import struct

BITS = {"ub": 8, "b": 8, "bf8": 8, "hf8": 8, "uw": 16, "w": 16, "hf": 16, "bf": 16,
        "uq": 64, "q": 64, "df": 64, "e2m1": 4, "u4": 4, "s4": 4, "u2": 2, "s2": 2}
BRANCHES = set("jmpi brd brc if else endif while break cont halt goto join call calla ret".split())
LINE = re.compile(
    r"(?:\((?P<predicate>[^)]*)\))?\s*(?P<opcode>[\w.]+)\s*"
    r"(?:\((?P<lanes>\d+)\|M(?P<first>\d+)\))?\s*"
    r"(?P<condition>\(\w\w\)f\d\.\d)?(?P<operands>[^{]*)(?P<options>.*)")
OPERAND = re.compile(
    r"(?P<modifier>[-~]?(?:\(abs\)|\(sat\))?)(?P<place>r\[.*\]|[a-z]+\d*)(?:\.(?P<element>\w+))?"
    r"(?:<(?P<region>.*)>)?(?::(?P<type>\w+))?")
IMMEDIATE = re.compile(r"(-?(?:0x[0-9A-F]+|\d+|0\.0))(?::(\w+))?")
UNSCALED = "null|ip|ce|msg|fc"  # iga64 does not count elements in these
OPTIONS = ("AccWrEn", "EOT", "ExBSO")
DPAS_OPTIONS = ("AccWrEn", "Atomic")  # elsewhere, Atomic only steers scheduling


def elements(region, lanes):
    if region is None:
        return None
    if ";" not in region and "," in region:
        return "an address for each row", region
    numbers = [int(number) for number in re.split("[;,]", region)]
    if len(numbers) == 1:
        numbers += [1, 0]
    elif len(numbers) == 2:
        vertical, horizontal = numbers
        width = max(vertical // max(horizontal, 1), 1)
        numbers = [vertical, width, horizontal] if vertical else [horizontal, 1, 0]
    vertical, width, horizontal = numbers
    return [lane // width * vertical + lane % width * horizontal for lane in range(lanes)]


def immediate(text, kind):
    if text.endswith("0.0"):
        code = {"hf": "e", "df": "d"}.get(kind, "f")
        return int.from_bytes(struct.pack("<" + code, float(text)), "little")
    return int(text, 0) % 2 ** BITS.get(kind, 32)


def offset(place, element, kind):
    if element is None or re.match(UNSCALED, place):
        return None
    return int(element) * BITS.get(kind, 32) // 8 if element.isdigit() else element


@functools.cache
def operand(text, lanes):
    if match := IMMEDIATE.fullmatch(text):
        return {"value": immediate(*match.groups()), "type": match[2]}
    match = OPERAND.fullmatch(text)
    assert match, f"cannot read the operand {text!r}"
    parts = match.groupdict()
    place = re.sub(r"^(r\[a0\.\d+)\]", r"\1,0]", parts["place"])
    place = re.sub(r"^mme(\d)", lambda match: f"acc{8 + int(match[1])}", place)
    return {
        "modifier": parts["modifier"].replace("~", "-"),
        "place": {"ip": "ip0", "ce": "ce0", "sp": "sp0"}.get(place, place),
        "offset": offset(place, parts["element"], parts["type"]),
        "elements": elements(parts["region"], lanes),
        "type": parts["type"],
    }


def register(text):
    """Of a send, whose registers have neither type nor offset."""
    return text if "[s0" in text else operand(re.sub(r":\w+$", "", text), 1)["place"]


def parse(line, unstated_lanes=1):
    parts = LINE.fullmatch(line.split("//")[0].strip()).groupdict()
    lanes = int(parts["lanes"] or unstated_lanes)
    texts = re.sub(r"\((\$\d+,?)*\)", token_mask, parts["operands"]).split()
    parsed = {
        "opcode": parts["opcode"],
        "predicate": parts["predicate"] or "",
        "lanes": parts["lanes"] and (lanes, int(parts["first"])),
        "condition": parts["condition"] or "",
        "options": [option for option in (DPAS_OPTIONS if "dpas" in parts["opcode"] else OPTIONS)
                    if option in parts["options"]],
    }
    if parsed["opcode"].startswith("send"):
        return {**parsed, "operands": texts}
    operands = [operand(text, lanes) for text in texts]
    if parsed["opcode"].split(".")[0] in BRANCHES:
        operands = [operand(re.sub(r"^(-?\d+):\w+", r"\1", text), lanes) for text in texts]
        operands = [{**each, "type": None, "elements": None, "modifier": None} for each in operands
                    if each.get("place") != "null"]
        if len(operands) == 2 and "value" in operands[0] and not operands[1]["value"]:
            operands.pop()
    return {**parsed, "operands": operands}


def token_mask(match):
    return str(sum(1 << int(token) for token in re.findall(r"\d+", match[0])))
