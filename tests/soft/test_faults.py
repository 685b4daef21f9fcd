"""The software GPU does not forgive what hardware would not."""

import re

import numpy as np
import pytest

from soft import jobs
from support import calls, conformance, kernels, zebin_file

BUILDS = ["skl-22", "tgllp-22", "dg2-22", "pvc-22"]
SCRATCH_SIZE = r"(type: +scratch\s+usage: +\w+\s+size: +|spill_size: +|private_size: +)\d+"


def outcome_with_metadata(daemon, build, name, pattern, replacement):
    """What goes wrong with a conformance case whose metadata is edited."""
    case = next(case for case in conformance.cases(build) if case.name == name)
    assert conformance.attempt(daemon, case) is None
    text, edits = re.subn(pattern, replacement, zebin_file.metadata(case.zebin))
    assert edits
    zebin = zebin_file.with_metadata(case.zebin, text)
    problem = conformance.attempt(daemon, conformance.Case(name, build, zebin, case.content))
    assert problem and (problem.startswith("CallError: io.zebind.Fault") or "expected" in problem)
    return problem


@pytest.mark.parametrize("build", kernels.BUILDS)
def test_a_wrong_payload_offset_shows(daemon, build):
    outcome_with_metadata(daemon, build, "square", r"(arg_byvalue\s+offset: +)(\d+)",
                          lambda match: f"{match[1]}{int(match[2]) + 32}")


@pytest.mark.parametrize("build", kernels.BUILDS)
def test_too_little_scratch_for_spills_shows(daemon, build):
    outcome_with_metadata(daemon, build, "spill_large", SCRATCH_SIZE, r"\g<1>1024")


@pytest.mark.parametrize("build", ["skl-22", "tgllp-26"])
def test_private_arrays_that_overrun_scratch_are_a_fault(daemon, build):
    problem = outcome_with_metadata(daemon, build, "private_huge", SCRATCH_SIZE, r"\g<1>65536")
    assert "scratch space, which has 65536 bytes" in problem


@pytest.mark.parametrize("build", ["bdw-22", "tgllp-26", "dg2-26", "bmg-26", "cri-26"])
def test_too_little_slm_shows(daemon, build):
    outcome_with_metadata(daemon, build, "slm_static", r"(slm_size: +)\d+", r"\g<1>4")


@pytest.mark.parametrize("build", ["tgllp-22", "bmg-26"])
def test_a_barrier_that_was_not_asked_for_is_a_fault(daemon, build):
    problem = outcome_with_metadata(daemon, build, "slm_static", r"(barrier_count: +)1", r"\g<1>0")
    assert "asks for 0 barriers" in problem


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("writes, access", [(0, "read of"), (1, "write to")])
def test_an_unmapped_access_gives_its_place(connection, build, writes, access):
    addresses = jobs.zeros(300, "u8")
    addresses[217] = calls.UNMAPPED
    zebin = jobs.compiled("waiting.cl", build)
    message = jobs.fault(connection, zebin, "stray", 300, 1, addresses, writes)
    assert re.fullmatch(r'kernel "stray", instruction offset 0x[0-9a-f]+: group \(217, 0, 0\): '
                        f"{access} unmapped address {calls.UNMAPPED:#x}: a place far from all its "
                        r"arguments; in work-item \(217\), at: .*send.*", message)

    (untouched,) = jobs.run(connection, zebin, "stray", 200, 1, addresses, writes)
    assert np.array_equal(untouched, addresses)


@pytest.mark.parametrize("build", BUILDS)
def test_a_barrier_that_cannot_complete_is_a_fault(connection, build):
    zebin = jobs.compiled("waiting.cl", build)
    message = jobs.fault(connection, zebin, "desert_barrier", 4 * 96, 96, jobs.zeros(96), 2)
    assert "group (2, 0, 0): a barrier can never complete" in message


@pytest.mark.parametrize("build", BUILDS)
def test_an_illegal_instruction_gives_its_offset(connection, build):
    zebin = bytearray(jobs.compiled("waiting.cl", build))
    start = zebin_file.locate(zebin, ".text.count")[1][zebin_file.OFFSET]
    skipped = re.search(r"name: +count\s(?:(?!- name).)*?per_thread_data_load: +(\d+)",
                        zebin_file.metadata(bytes(zebin)), re.DOTALL)
    entries = {0, int(skipped[1]) if skipped else 0}
    for entry in entries:
        zebin[start + entry:start + entry + 16] = bytes(16)

    message = jobs.fault(connection, bytes(zebin), "count", 1, 1, jobs.zeros(3), jobs.zeros(2))
    assert int(re.search(r"instruction offset (\w+)", message)[1], 16) in entries
    assert "illegal" in message
