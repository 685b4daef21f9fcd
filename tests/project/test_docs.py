"""The manual's commands, run on an installed copy.

In a console block, "$ " starts a command, and the other lines are its output, where "..." stands
for anything. An sh block holds ./dev commands, or ones that another test reads from the page.
"""

import re
import subprocess

import numpy as np
import pytest
from PIL import Image

from support import daemon as daemons
from support import installation, paths

PAGES = [paths.ROOT / "README.md", *sorted(paths.ROOT.glob("docs/*.md"))]

pytestmark = pytest.mark.skipif(paths.SANITIZED, reason="cc cannot link a sanitized library")


def blocks(language):
    return [pytest.param(block, id=f"{page.name}-{index}")
            for page in PAGES
            for index, block in enumerate(re.findall(f"(?ms)^```{language}\n(.*?)^```",
                                                     page.read_text()))]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    subprocess.run(["meson", "install", "-C", paths.BUILD, "--no-rebuild", "--quiet",
                    "--destdir", root], check=True)
    return root


@pytest.fixture
def env(installed, tmp_path_factory):
    admin = str(tmp_path_factory.mktemp("admin") / "socket")
    with daemons.started("--admin-socket", admin) as running:
        yield {**installation.environment(installed), "ZEBIND_SOCKET": running.socket,
               "ZEBIND_ADMIN_SOCKET": admin}


@pytest.mark.parametrize("block", blocks("console"))
def test_console_blocks_show_what_happens(block, examples, env):
    command = re.compile(r"(?m)^\$ ((?:.*\\\n)*.*\n)")
    output = installation.shell("".join(command.findall(block)), examples, env)
    pattern = re.escape(command.sub("", block)).replace(re.escape("...\n"), "...")
    assert re.fullmatch(re.sub(r"(\\?\.){3}", "(?s:.*)", pattern), output), output


def test_dev_has_the_commands_that_are_shown_and_each_is_documented():
    listed = re.findall(r"(?m)^  (\S+)", subprocess.check_output([paths.ROOT / "dev"], text=True))
    shown = {name for page in PAGES for name in re.findall(r"\./dev ([a-z-]+)", page.read_text())}
    assert shown == set(listed)


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text()) if anchor else [""]
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings], page.name


def test_the_package_has_what_the_manual_links_to():
    lines = (paths.ROOT / "debian/zebind.install").read_text().splitlines()
    packed = {file for line in lines if not line.startswith(("#", "usr"))
              for file in paths.ROOT.glob(line.split()[0])}
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            path = (page.parent / target).resolve()
            top = path.relative_to(paths.ROOT).parts[0]
            assert top in ("README.md", "LICENSE", "containers", "docs", "examples") or (
                path in packed), f"{page.name}: {target}"


def test_the_pictures_are_what_the_photo_example_makes(examples, env):
    installation.shell("zebinctl run photo.yaml; zebinctl run scene.yaml", examples / "photo", env)
    for shown in (paths.ROOT / "examples/photo/photo.png", paths.ROOT / "docs/cartoon.png"):
        made = np.array(Image.open(examples / "photo" / shown.name), float)
        # Math functions differ in their last bit between C libraries.
        assert np.abs(made - np.array(Image.open(shown))).mean() < 0.05


def test_what_is_installed(installed):
    names = {path.name for path in installed.rglob("*")}
    assert names >= {"zebind", "zebinctl", "libzebind.so.1", "zebind.h", "zebind.pc",
                     "zebind.service", "zebind.socket", "io.zebind.varlink", "zebind.yaml",
                     "libzebind-opencl.so.1", "zebind.icd", "zebind.8",
                     "zebinctl.1", "completions", "zebind-igc"}
