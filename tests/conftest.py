import os

import pytest

from support import daemon as daemons
from support import paths

collect_ignore = ["real_drivers"]  # ./dev real-drivers names this folder


def refuse_skip(report):
    """CI has every tool. Only its second run, under the sanitizers, may leave a test out."""
    if report.skipped and os.environ.get("CI") and not paths.SANITIZED:
        report.outcome = "failed"
        report.longrepr = f"no test may skip in CI: {report.longrepr}"


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    refuse_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_make_collect_report():
    refuse_skip((yield).get_result())


@pytest.fixture(scope="session", autouse=True)
def cache_home(tmp_path_factory):
    """No test uses the developer's own cache of binaries."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="module")
def daemon():
    """One daemon for a test file, with the default settings."""
    with daemons.started() as running:
        yield running


@pytest.fixture
def connection(daemon):
    with daemon.connect() as opened:
        yield opened
