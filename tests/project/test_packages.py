# SPDX-License-Identifier: MIT
"""The Debian packages, in a fresh root of this system's release; and containers, with Podman."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from support import daemon as daemons
from support import installation, paths, service

pytestmark = [pytest.mark.long, service.needs_root]

OUR_DEVICE = "Device #0: Software GPU"
PODMAN = "podman --runtime runc --storage-driver vfs --cgroup-manager cgroupfs"


def shell(script, folder=paths.ROOT):
    return installation.shell(script, folder, {**os.environ, "DEBIAN_FRONTEND": "noninteractive"})


def inside(root, script, *mounts):
    return shell(shlex.join([
        "bwrap", "--cap-add", "ALL", "--bind", str(root), "/", "--dev", "/dev", "--proc", "/proc",
        "--ro-bind", "build/deb", "/mnt", *mounts, "--clearenv", "--setenv", "PATH",
        "/usr/bin:/usr/sbin", "--chdir", "/", "sh", "-ec", script]))


def install(root, *names):
    """apt fetches what they need, and dpkg installs them."""
    files = " ".join(f"/mnt/{name}_*.deb" for name in names)
    inside(root, f"apt-get install -y -qq --no-install-recommends {files}")


@pytest.fixture(scope="module")
def bare_root(tmp_path_factory):
    """It has clinfo, and nothing of ours."""
    root = tmp_path_factory.mktemp("debian") / "root"
    shell(f"""
        ./dev deb
        . /etc/os-release
        mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
        debootstrap --variant=minbase --include=clinfo $VERSION_CODENAME {root} $mirror
        cp /etc/hosts /etc/resolv.conf {root}/etc
        apt-config dump | grep '^Acquire::' >{root}/etc/apt/apt.conf.d/50-as-host
    """)
    inside(root, "apt-get update -qq")
    return root


@pytest.fixture
def root(bare_root, tmp_path):
    subprocess.run(["cp", "--archive", bare_root, tmp_path], check=True)
    yield tmp_path / "root"
    shutil.rmtree(tmp_path / "root")


@pytest.fixture
def sockets(tmp_path):
    """A folder like the host's /run/zebind."""
    with daemons.started("--socket", tmp_path / "sockets/io.zebind"):
        yield tmp_path / "sockets"


def test_a_container_needs_only_the_driver_and_gets_no_service(root, sockets):
    install(root, "zebind-opencl-icd")
    assert not [*root.rglob("zebind*.service"), *root.rglob("bin/zebin*")]
    assert OUR_DEVICE in inside(root, "clinfo --list", "--ro-bind", str(sockets), "/run/zebind")


def test_all_of_them_run_jobs_and_their_manual_has_no_dead_link(root):
    install(root, "zebind", "zebinctl", "libzebind1", "libzebind-dev", "zebind-opencl-icd")
    output = inside(root, """
        apt-get install -y -qq --no-install-recommends intel-opencl-icd gcc libc6-dev pkg-config
        cp -r /usr/share/doc/zebind/examples/square /tmp; cd /tmp/square
        zebinctl --private run square.yaml
        zebinctl --private compile --device tgllp square.cl -o square.zebin
        cc -o square square.c $(pkg-config --cflags --libs zebind)
        zebinctl --private exec -- sh -c './square; clinfo --list'
    """)
    assert "out: 1 4 9 20.25" in output and "1 4 9 20.25 on soft-tgllp" in output
    assert OUR_DEVICE in output
    assert (root / "etc/systemd/system/sockets.target.wants/zebind.socket").is_symlink()

    pages = list((root / "usr/share/doc/zebind").rglob("*.md"))
    links = [page.parent / target for page in pages
             for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert len(links) > 50 and [link for link in links if not link.exists()] == []


def test_the_device_interface_gives_a_container_the_socket_and_the_driver(root, sockets, tmp_path):
    """The host's /run, /etc/cdi and package are made up, in a mount namespace of the test's own."""
    output = shell(f"""
        dpkg-deb --extract {paths.ROOT}/build/deb/zebind-opencl-icd_*.deb host
        sed -i -E 's|("hostPath": ")(/usr/[^"]*zebind)|\\1{tmp_path}/host\\2|' \\
            host/etc/cdi/zebind.json
        unshare --mount sh -ec '
            mount -t tmpfs none /run
            mkdir /run/cdi /run/zebind
            cp host/etc/cdi/zebind.json /run/cdi
            mount --bind {sockets} /run/zebind
            {PODMAN} --events-backend none --root storage run --rm --network none \\
                --ulimit nofile=1024:1024 --ulimit nproc=1024:1024 \\
                --device zebind.io/gpu=all --rootfs {root} clinfo --list'
    """, tmp_path)
    assert OUR_DEVICE in output
