"""Kernels with a marked bug each, and kernels with none."""

import pytest

from check import jobs
from support import conformance, kernels


@pytest.mark.parametrize("build", jobs.BUILDS)
@pytest.mark.parametrize("name", ["bugs.cl", "more_bugs.cl"])
def test_each_bug_is_found_at_a_marked_line_and_nowhere_else(connection, name, build):
    program = jobs.load(connection, name, build)
    for kernel, marks in jobs.marks(name).items():
        found = {(f["kind"], f["line"]) for f in jobs.findings(connection, program, kernel)}
        assert found <= marks and bool(found) == bool(marks), kernel


@pytest.mark.parametrize("build", ["skl-22", "tgllp-22", "pvc-22"])
def test_with_no_line_table_the_kinds_are_still_found(connection, build):
    program = jobs.load(connection, "bugs.cl", build)
    for kernel, marks in jobs.marks("bugs.cl").items():
        found = jobs.findings(connection, program, kernel)
        assert {f["kind"] for f in found} == {kind for kind, _ in marks}, kernel
        assert all("line" not in f and f["instructionOffset"] for f in found)


@pytest.mark.parametrize("build", ["skl-22", "tgllp-22", *jobs.BUILDS])
def test_sound_kernels_give_nothing(connection, build):
    program = jobs.load(connection, "sound.cl", build)
    for kernel in jobs.marks("sound.cl"):
        result = jobs.run(connection, program, kernel, check=True)
        assert result["findings"] == [] and result["summary"], kernel


@pytest.mark.parametrize("build", kernels.BUILDS)
def test_conformance_cases_give_their_values_and_no_finding(daemon, build):
    assert conformance.failures(daemon, build, check=True, count=True) == {}
