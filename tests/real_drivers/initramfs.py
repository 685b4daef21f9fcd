# SPDX-License-Identifier: MIT
"""What a guest boots from. Its programs are the host's own, shared read-only."""

import lzma
import pathlib
import shutil
import subprocess
import tempfile

from support import paths

HERE = pathlib.Path(__file__).parent
BUSYBOX = "/bin/busybox"
PCI_GPU = paths.BUILD / "tools/pci-gpu/pci-gpu"

SHARING_MODULES = ["virtio_pci", "virtio_console", "9pnet_virtio", "9p"]
AGENT = f"/usr/bin/python3 -IS {HERE}/agent.py"

FILES = {
    "etc/os-release": "ID=debian\n",
    "etc/machine-id": "0123456789abcdef0123456789abcdef\n",
    "etc/passwd": "root:x:0:0::/root:/bin/sh\n",
    "etc/group": "root:x:0:\n",
    "etc/systemd/system/agent.service": f"""\
[Unit]
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate
[Service]
ExecStart={AGENT}
""",
}


def copy_modules(files, folder):
    """Their names sort in the order of loading. The host decompresses them, as it is faster."""
    folder.mkdir()
    for index, file in enumerate(files):
        data = lzma.decompress(file.read_bytes()) if file.suffix == ".xz" else file.read_bytes()
        (folder / f"{index:02}-{file.name.removesuffix('.xz')}").write_bytes(data)


def make_skeleton(root):
    for folder in "dev etc/systemd/system firmware proc run sys tmp var/tmp".split():
        (root / folder).mkdir(parents=True)
    for folder in "tmp var/tmp".split():
        (root / folder).chmod(0o1777)
    for folder in "bin lib lib64 sbin".split():
        (root / folder).symlink_to(f"usr/{folder}")
    for name, text in FILES.items():
        (root / name).write_text(text)
    subprocess.run([PCI_GPU, "--firmware", root / "firmware/guc.bin"], check=True)


def write(path, kernel, driver, mounts):
    """`mounts` gives the guest's folder for each 9P tag."""
    with tempfile.TemporaryDirectory() as folder, open(path, "wb") as archive:
        root = pathlib.Path(folder)
        for name in "bin new proc".split():
            (root / name).mkdir()
        shutil.copy(BUSYBOX, root / "bin")
        shutil.copy(HERE / "init", root)
        (root / "shares").write_text("".join(f"{tag} {place}\n" for tag, place in mounts.items()))
        make_skeleton(root / "skeleton")

        early = kernel.module_files(*SHARING_MODULES)
        copy_modules(early, root / "modules")
        copy_modules([file for file in kernel.module_files(driver) if file not in early],
                     root / "skeleton/modules")
        subprocess.run(f"find . | {BUSYBOX} cpio -o -H newc -R 0:0", shell=True, cwd=root,
                       stdout=archive, stderr=subprocess.DEVNULL, check=True)
