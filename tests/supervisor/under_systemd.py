#!/usr/bin/python3
"""Boot systemd in QEMU with the installed units, and run under_systemd.sh there.

The guest is made of this machine's own systemd and a few tools, with Debian's cloud kernel, which
needs no initrd. It has no network. Root is not needed.
"""

import os
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile

HERE = pathlib.Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))
from support import calls, paths  # noqa: E402

PACKAGES = ["systemd", "libsystemd-shared"]
TOOLS = "sh cat grep kill ln mount rm seq setpriv sleep stat true umount".split()
TIMEOUT_S = 1200
PASSED = "all steps passed"

FILES = {
    "etc/os-release": "ID=debian\n",
    "etc/machine-id": "0123456789abcdef0123456789abcdef\n",
    "etc/passwd": "root:x:0:0::/root:/bin/sh\n",
    "etc/group": "root:x:0:\n",
    "etc/systemd/system/check.service": """\
[Unit]
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate
[Service]
Type=oneshot
WorkingDirectory=/check
ExecStart=/bin/sh under_systemd.sh
StandardOutput=tty
TTYPath=/dev/console
""",
    "check/endless.yaml": """\
zebin: kernels.zebin
buffers:
  flags: {type: uint, count: 2}
run:
  - {kernel: hold, global: 1, args: [flags]}
""",
}


def output(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


def kernel():
    image = paths.BUILD / "guest-kernel"
    if not image.exists():
        depends = output("apt-cache", "depends", "linux-image-cloud-amd64")
        package = re.search(r"Depends: (\S+)", depends)[1]
        with tempfile.TemporaryDirectory() as folder:
            output("apt-get", "download", "-qq", package, cwd=folder)
            output("sh", "-c", "dpkg-deb --fsys-tarfile *.deb | tar -x ./boot", cwd=folder)
            shutil.copy(next(pathlib.Path(folder).glob("boot/vmlinuz-*")), image)
    return image


def copy_in(root, path):
    target = root / str(path).lstrip("/")
    if not os.path.lexists(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        is_unit_link = path.is_symlink() and "system" in path.parts
        shutil.copy(path, target, follow_symlinks=not is_unit_link)


def make_root(root):
    for folder in "check dev proc run sys tmp var/tmp etc/systemd/system".split():
        (root / folder).mkdir(parents=True)
    for folder in "bin lib lib64 sbin".split():
        (root / "usr" / folder).mkdir(parents=True)
        (root / folder).symlink_to(f"usr/{folder}")

    for path in map(pathlib.Path, output("dpkg", "-L", *PACKAGES).splitlines()):
        if path.is_file() and not {"share", "etc"} & set(path.parts):
            copy_in(root, path)
    for tool in TOOLS:
        copy_in(root, pathlib.Path("/usr/bin", tool))
    output("meson", "install", "--quiet", "--no-rebuild", "-C", paths.BUILD, "--destdir", root)

    programs = [path for path in root.glob("usr/**/*")
                if not path.is_symlink() and path.is_file() and os.access(path, os.X_OK)]
    libraries = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
    for library in set(re.findall(r"\s(/\S+) \(0x", libraries)):
        copy_in(root, pathlib.Path(library))

    for name, text in FILES.items():
        (root / name).write_text(text)
    (root / "check/kernels.zebin").write_bytes(calls.zebin())
    for name in ("under_systemd.sh", "add.yaml"):
        shutil.copy(HERE / name, root / "check")


def boot(disk):
    """Yields the lines of the guest's console."""
    options = ("root=/dev/nvme0n1 rootwait rw init=/lib/systemd/systemd console=ttyS0 quiet "
               "panic=-1 systemd.unit=check.service systemd.show_status=0 loglevel=0")
    command = ["timeout", "--foreground", str(TIMEOUT_S), "qemu-system-x86_64", "-accel", "tcg",
               "-m", "1G", "-nodefaults", "-no-reboot", "-display", "none", "-serial", "stdio",
               "-drive", f"file={disk},format=raw,if=none,id=root",
               "-device", "nvme,drive=root,serial=root", "-kernel", kernel(), "-append", options]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True,
                          errors="replace") as qemu:
        yield from qemu.stdout


def main():
    passed = False
    with tempfile.TemporaryDirectory() as folder:
        root, disk = pathlib.Path(folder, "root"), pathlib.Path(folder, "disk")
        make_root(root)
        output("/sbin/mke2fs", "-q", "-t", "ext4", "-d", root, disk, "512M")
        for line in boot(disk):
            print(line, end="", flush=True)
            passed |= line.strip() == PASSED
    sys.exit(0 if passed else "the units failed under systemd")


if __name__ == "__main__":
    main()
