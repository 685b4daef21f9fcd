# SPDX-License-Identifier: MIT
"""Debian's kernel packages, unpacked in the user's cache."""

import fcntl
import functools
import os
import pathlib
import re
import subprocess
import tempfile

from support import paths

CACHE = pathlib.Path(os.environ.get("XDG_CACHE_HOME", "~/.cache")).expanduser() / "zebind/linux"

# The root whose package lists know the kernel, its metapackage, and the packages with its files.
SOURCES = {
    "6.1": ("/", "linux-image-amd64", ["image"]),
    "6.12": ("/", "linux-image-6.12-amd64", ["image"]),
    "unstable": (paths.INTEL_CURRENT_ROOT, "linux-image-amd64", ["base", "binary", "modules"]),
}


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


class Kernel:
    def __init__(self, name):
        root, metapackage, parts = SOURCES[name]
        self.apt_options = ["-o", f"Dir={root}", "-o", "APT::Sandbox::User=root"]
        depends = output("apt-cache", *self.apt_options, "depends", metapackage)
        self.release = re.search(r"Depends: linux-image-(\S+)", depends)[1]
        self.folder = CACHE / self.release

        CACHE.mkdir(parents=True, exist_ok=True)
        with open(CACHE / f"{self.release}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not self.folder.exists():
                self.unpack([f"linux-{part}-{self.release}" for part in parts])

    def unpack(self, packages):
        with tempfile.TemporaryDirectory(dir=CACHE) as downloads:
            files = pathlib.Path(downloads, "files")
            output("apt-get", *self.apt_options, "download", "-qq", *packages, cwd=downloads)
            for package in pathlib.Path(downloads).glob("*.deb"):
                output("dpkg-deb", "--extract", package, files)
            if not (files / "lib").exists():
                (files / "lib").symlink_to("usr/lib")
            output("/sbin/depmod", "--basedir", files, self.release)
            files.rename(self.folder)

    @property
    def image(self):
        return next(self.folder.rglob("vmlinuz*"))

    def module_files(self, *names):
        """The modules and all that they need, in the order of loading."""
        steps = output("/sbin/modprobe", "--dirname", self.folder, "--set-version", self.release,
                       "--config", os.devnull, "--show-depends", "--all", *names)
        return list(map(pathlib.Path, dict.fromkeys(re.findall(r"(?m)^insmod (\S+)", steps))))


kernel = functools.cache(Kernel)
