"""Our batches differ from those of Intel's driver only as differences.tsv allows."""

import collections
import fnmatch

import pytest

from batch import comparison, jobs
from support import daemon, paths

BUILDS = """bdw-22 skl-22 icllp-22 tgllp-22 dg2-22
            dg2-26 pvc-26 mtl-26 lnl-26 bmg-26 ptl-26""".split()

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
            chosen = jobs.bindless(build, bindless) if bindless else jobs.with_binding_tables(build)
            assert bindless or 15 <= len(chosen) <= 19
            found = comparison.compare(connection, chosen, build, tmp_path_factory.mktemp(build),
                                       {"UseBindlessMode": "1"} if bindless else {})
            results[build, bindless] = [(each.structure, each.field, build, job.name, each.ours,
                                         each.theirs) for job, each in found]
        return results[build, bindless]

    with daemon.started() as running, running.connect() as connection:
        yield run


def unexplained(differences):
    return [each for each in differences if not any(explains(row, *each[:4]) for row in ROWS)]


@pytest.mark.parametrize("build", BUILDS)
def test_each_difference_has_its_reason(compare, build):
    assert unexplained(compare(build)) == []


def test_bindless_images_differ_no_more(compare):
    assert unexplained(compare("bmg-26", bindless="slices")) == []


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
