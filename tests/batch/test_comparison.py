"""Our batches differ from those of Intel's driver only as docs/batches.md says."""

import collections
import fnmatch
import re

import pytest

from batch import comparison, jobs
from support import daemon, paths

BUILDS = """bdw-22 skl-22 icllp-22 tgllp-22 dg2-22
            dg2-26 pvc-26 mtl-26 lnl-26 bmg-26 ptl-26""".split()
DOCUMENT = (paths.ROOT / "docs/batches.md").read_text()

pytestmark = pytest.mark.skipif(paths.SANITIZED, reason="Python cannot preload a sanitized node")

Row = collections.namedtuple("Row", "structures fields builds jobs")


def documented_rows():
    for line in DOCUMENT.split("| Structure |")[1].splitlines()[2:]:
        structures, fields, places = (re.findall("`(.*?)`", cell) for cell in line.split("|")[1:4])
        names = [place.removeprefix("job:") for place in places if place.startswith("job:")]
        builds = [place for place in places if not place.startswith("job:")]
        yield Row(*map(tuple, (structures, fields, builds or "*", names or "*")))


ROWS = list(documented_rows())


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
