"""Intel's OpenCL driver, with its own batches, gets the expected values on our software GPU."""

import os

import pytest

from support import conformance, opencl, paths

GROUPS = ["core", "memory", "image"]
SYSTEM_BUILDS = ["skl-22", "tgllp-22", "dg2-22"]
CURRENT_BUILDS = ["tgllp-26", "mtl-26", "bmg-26", "nvl-p-26", "cri-26"]

# docs/hardware.md gives the reasons.
UNLOADABLE = {"22": {"constants"}, "26": set()}
WITH_A_LOST_SAMPLER = {"nvl-p-26": {"image_bindless", "sampler_mixed"}}


@pytest.mark.skipif(paths.SANITIZED, reason="Python cannot preload a sanitized node")
@pytest.mark.parametrize("build", CURRENT_BUILDS if os.environ.get("ZEBIND_INTEL_CURRENT")
                         else SYSTEM_BUILDS)
def test_intels_driver_gets_the_expected_values(build):
    cases = list(conformance.cases(build, GROUPS))
    results = opencl.run_all([(case.zebin, case.content["run"]) for case in cases], build)
    problems = {case.name: result.get("error") or conformance.difference(case.content, result)
                for case, result in zip(cases, results, strict=True)}
    assert len(cases) >= 50
    for name in UNLOADABLE[build.rsplit("-", 1)[1]]:
        assert "unmapped address" in problems.pop(name)
    for name in WITH_A_LOST_SAMPLER.get(build, ()):
        assert "expected" in problems.pop(name)
    assert {name: problem for name, problem in problems.items() if problem} == {}
