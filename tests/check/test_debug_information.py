"""The zebin's DWARF is the client's, and may hold anything."""

import random

from check import jobs
from support import wire, zebin_file

SECTIONS = [".debug_info", ".debug_abbrev", ".debug_line", ".rela.debug_info", ".rela.debug_line"]


def test_damage_costs_at_most_the_lines(connection):
    zebin = jobs.compiled("bugs.cl", "bmg-26")
    headers = [zebin_file.locate(zebin, name)[1] for name in SECTIONS]
    generator = random.Random(17)
    with_lines = 0
    for _ in range(150):
        damaged = bytearray(zebin)
        for _ in range(generator.choice([1, 4, 40])):
            header = generator.choice(headers)
            place = header[zebin_file.OFFSET] + generator.randrange(header[zebin_file.SIZE])
            damaged[place] = generator.randrange(256)
        program = connection.call("Load", {"zebin": wire.inline(damaged)})["program"]
        found = jobs.findings(connection, program, "write_past_the_end", count=True)
        assert [finding["kind"] for finding in found] == ["out-of-bounds"]
        with_lines += found[0].get("line") == 7
    assert 50 < with_lines < 150


def test_a_later_format_is_named(connection):
    zebin = jobs.compiled("bugs.cl", "bmg-26")
    table = zebin_file.section(zebin, ".debug_line")
    zebin = zebin_file.with_section(zebin, ".debug_line", table[:4] + b"\5" + table[5:])
    (hint,) = connection.call("Load", {"zebin": wire.inline(zebin)})["hints"]
    assert hint["code"] == "debug-information-unread" and "DWARF 4" in hint["message"]
