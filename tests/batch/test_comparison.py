"""Our batches differ from those of Intel's driver only as differences.tsv allows."""

import collections
import fnmatch
import math

import pytest

from batch import comparison, jobs
from support import calls, opencl, paths, render_node, service, wire

BUILDS = """bdw-22 skl-22 icllp-22 tgllp-22 dg2-22
            dg2-26 pvc-26 mtl-26 lnl-26 bmg-26 ptl-26 nvl-p-26 cri-26""".split()

# Intel's driver 22.43 would preempt these in mid-thread. We do that from Xe2 on, as 26.27 does.
MID_THREAD_BEFORE_XE2 = "skl-22", "icllp-22", "tgllp-22"
MID_THREAD = "lnl-26", "bmg-26", "ptl-26", "nvl-p-26", "cri-26"
BETWEEN_GROUPS = {"ForcePreemptionMode": "3"}

pytestmark = pytest.mark.skipif(paths.SANITIZED, reason="Python cannot preload a sanitized node")

Row = collections.namedtuple("Row", "structures fields builds jobs")


def allowed_rows():
    lines = (paths.ROOT / "tests/batch/differences.tsv").read_text().splitlines()
    return [Row(*(cell.split(",") for cell in line.split("\t")))
            for line in lines if not line.startswith("#")]


ROWS = allowed_rows()


def explains(row, *values):
    return all(any(fnmatch.fnmatchcase(value, pattern) for pattern in patterns)
               for value, patterns in zip(values, row))


@pytest.fixture(scope="module")
def compare(tmp_path_factory):
    """Gives [(structure, field, build, job, ours, theirs)] for a build, and remembers it."""
    results = {}

    def run(build, bindless=None):
        if (build, bindless) not in results:
            chosen = jobs.bindless(build, bindless) if bindless else jobs.usual(build)
            assert bindless or 15 <= len(chosen) <= 19
            settings = {"UseBindlessMode": "1"} if bindless else {}
            settings |= BETWEEN_GROUPS if build in MID_THREAD_BEFORE_XE2 else {}
            found = comparison.compare(connection, chosen, build, tmp_path_factory.mktemp(build),
                                       settings)
            results[build, bindless] = [(each.structure, each.field, build, job.name, each.ours,
                                         each.theirs) for job, each in found]
        return results[build, bindless]

    with service.started(service.all_compilers()) as running:
        connection = running.connect()
        yield run


def unexplained(differences):
    return [each for each in differences if not any(explains(row, *each[:4]) for row in ROWS)]


@pytest.mark.parametrize("build", BUILDS)
def test_each_difference_has_its_reason(compare, build):
    assert unexplained(compare(build)) == []


def test_bindless_images_differ_no_more(compare):
    assert unexplained(compare("bmg-26", bindless="slices")) == []


@pytest.mark.parametrize("build", MID_THREAD)
def test_the_system_routine_and_the_size_of_the_save_area_are_intels(build, tmp_path):
    zebin = calls.zebin(build)
    job = {"buffers": [{"name": "open", "data": wire.inline(calls.words(1, 0))}],
           "dispatches": [calls.dispatch("hold", "open")]}
    opencl.dump(jobs.usual(build)[0].zebin,
                {"buffers": jobs.BUFFERS[:2], "dispatches": [jobs.DISPATCHES["line"]]}, build,
                tmp_path / "theirs")
    env = render_node.environment(comparison.target_of(build), null=True)
    with service.started(service.all_compilers(), confined=False,
                         env={**env, "RENDER_NODE_DUMP": str(tmp_path / "ours")}) as running:
        running.connect().run({"zebin": wire.inline(zebin), **job})

    address_bits, page_bytes = (57, 2 << 20) if build == "cri-26" else (48, 64 << 10)
    (our_routine, our_bytes), (their_routine, their_bytes) = (
        comparison.preemption_memory(tmp_path / side, address_bits) for side in ("ours", "theirs"))
    assert our_routine == their_routine and len(our_routine) > 16384
    assert math.ceil(our_bytes / page_bytes) == math.ceil(their_bytes / page_bytes)


def test_each_row_still_applies(compare):
    differences = [each for build in BUILDS for each in compare(build)]
    assert [row for row in ROWS if not any(explains(row, *each[:4]) for each in differences)] == []


def as_shown(row):
    places = [*row.builds, *(f"job:{job}" for job in row.jobs)]
    only_on = [place for place in places if place not in ("*", "job:*")]
    cells = row.structures, row.fields, only_on
    return [" ".join(f"`{pattern}`" for pattern in cell) for cell in cells]


def test_the_manual_shows_each_row_with_a_reason():
    page = (paths.ROOT / "docs/batches.md").read_text()
    lines = page.split("| Structure |")[1].split("\n\n")[0].splitlines()[2:]
    table = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    assert [cells[:3] for cells in table] == [as_shown(row) for row in ROWS]
    assert all(reason for *_, reason in table)
