# SPDX-License-Identifier: MIT
"""Linux in QEMU on the emulated GPU, driven from the host through agent.py.

The guest is slow, so the tests run on the host, and hold proxies for the sockets, files and
processes that they need in the guest.
"""

import contextlib
import glob
import json
import operator
import pathlib
import pickle
import re
import shutil
import socket
import subprocess

from real_drivers import initramfs, linux
from real_drivers.kernel_log import KernelLog
from support import calls, paths

# Longer than any call takes on a crowded host. Only a guest that hangs waits for it.
PATIENCE_S = 900

PCI_ADDRESS = "0000:00:02.0"
ALL_ENGINES = 0xffffffff
RENDER_NODE = "/dev/dri/renderD128"
INTEL_CURRENT = "/opt/intel-current"
PATH = f"/usr/local/bin:/usr/bin:/usr/sbin:{paths.ZEBIND.parent}:{paths.ZEBINCTL.parent}"

SHARES = {"usr": "/usr", "source": paths.ROOT, "build": paths.BUILD,
          "intel": paths.INTEL_CURRENT_ROOT}
SYSTEMD = "/lib/systemd/systemd --unit=agent.service --show-status=no"

KERNEL_OPTIONS = [
    "console=ttyS0 panic=-1 mitigations=off firmware_class.path=/firmware",
    # A guest that waits for the host's processors has not hung.
    "nowatchdog tsc=reliable no_timer_check rcupdate.rcu_cpu_stall_suppress=1",
    "cryptomgr.notests loglevel=5 log_buf_len=4M",
    # udev need see only the GPU, whose driver is loaded later.
    "systemd.mask=systemd-udev-trigger.service systemd.default_timeout_start_sec=600",
]
DRIVER_OPTIONS = {
    # The device has no GuC for i915, and an error capture would take 25 s through its BAR.
    "i915": "enable_guc=0 error_capture=0",
    "xe": "force_probe='*' probe_display=0 guc_firmware_path=guc.bin huc_firmware_path= "
          "gsc_firmware_path=",
}


class GuestDied(Exception):
    pass


class Proxy:
    """An object in the guest. Its methods take and return copies."""

    def __init__(self, guest, number):
        self.guest, self.number = guest, number

    def __getattr__(self, name):
        return lambda *args, **options: self.guest.call(
            operator.methodcaller(name, *args, **options), self)

    def __getitem__(self, index):
        return self.guest.call(operator.getitem, self, index)

    def __setitem__(self, index, value):
        self.guest.call(operator.setitem, self, index, value)


class Pickler(pickle.Pickler):
    def persistent_id(self, value):
        return value.number if isinstance(value, Proxy) else None


class Guest:
    def __init__(self, machine, folder, channel):
        self.machine, self.folder, self.channel = machine, folder, channel
        self.is_spent = False  # its kernel has died, or its GPU has gone
        self.kernel_log = KernelLog(self)

    def request(self, function, args, options, keep):
        try:
            Pickler(self.channel).dump((function, args, options, keep))
            self.channel.flush()
            result, exception = pickle.load(self.channel)
        except (EOFError, OSError) as error:
            self.is_spent = True
            logs = [f"{log}:\n{log.read_text(errors='replace')[-6000:]}"
                    for log in self.folder.glob("*.log")]
            raise GuestDied("\n".join([repr(error), *logs])) from None
        if exception:
            raise exception
        return result

    def call(self, function, *args, **options):
        """Calls a function of Python's standard library in the guest."""
        return self.request(function, args, options, keep=False)

    def make(self, function, *args, **options):
        """The same, for a result that stays in the guest."""
        return Proxy(self, self.request(function, args, options, keep=True))

    def path(self, *parts):
        return self.make(pathlib.Path, *parts)

    def attempt(self, command, **env):
        """Runs a shell command. The result's stdout has both streams."""
        return self.call(subprocess.run, command, shell=True, cwd="/tmp", env={"PATH": PATH, **env},
                         stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                         text=True, errors="replace")

    def run(self, command, **env):
        """What a shell command prints. It must succeed."""
        result = self.attempt(command, **env)
        assert result.returncode == 0, f"{command}: {result.stdout}"
        return result.stdout

    def load_driver(self):
        self.kernel_log.occasions.add("loading")
        *dependencies, driver = sorted(self.call(glob.glob, "/modules/*"))
        for module in dependencies:
            self.run(f"insmod {module}")
        self.run(f"insmod {driver} {DRIVER_OPTIONS[self.machine.driver]}")
        assert self.path(RENDER_NODE).exists(), self.kernel_log.text()

    def reset_gpu(self):
        self.kernel_log.occasions.add("reset")
        folder = "/sys/kernel/debug/dri/0"
        if self.machine.driver == "i915":
            self.path(folder, "i915_wedged").write_text(str(ALL_ENGINES))
        else:
            self.path(folder, "gt0/force_reset").read_text()

    @contextlib.contextmanager
    def longest(self, setting):
        """On xe, a queue that is made meanwhile has 10 s as its "timeslice_duration", for which it
        keeps its engine, or as its "preempt_timeout", within which it must yield."""
        def set_to(source):
            self.run(f"for engine in /sys/bus/pci/devices/{PCI_ADDRESS}/tile0/gt0/engines/*; do "
                     f"cat $engine/{source} > $engine/{setting}_us; done")

        set_to(f"{setting}_max")
        try:
            yield
        finally:
            set_to(f".defaults/{setting}_us")

    def unplug_gpu(self):
        self.kernel_log.occasions.add("unplugging")
        self.is_spent = True
        self.path("/sys/bus/pci/devices", PCI_ADDRESS, "remove").write_text("1")

    def card_bytes_read(self):
        """How much of the card's own memory the guest's CPU has read."""
        return int((self.folder / "reads").read_text())


def time_stamp_counter_khz():
    """The guest reads the host's counter. If it timed that itself on a crowded host, its clock
    could run twenty times too fast. BogoMIPS are twice the counter's MHz."""
    bogomips = re.search(r"bogomips\s*: (.*)", pathlib.Path("/proc/cpuinfo").read_text())[1]
    return round(float(bogomips) * 500)


def qemu_command(kernel, init, shares, agent_fd):
    def device(driver, **properties):
        return ["-device", json.dumps({"driver": driver, **properties})]

    share = paths.INTEL_CURRENT_ROOT / "usr/share"
    command = [paths.INTEL_CURRENT, "qemu-system-x86_64", "-L", share / "qemu",
               "-L", share / "seabios", "-accel", "tcg",
               # With the fast string features, Linux would fill memory a byte at a time.
               "-cpu", "max,-erms,-fsrm,-fsrs",
               "-nodefaults", "-nic", "none", "-display", "none", "-no-reboot",
               "-serial", "file:console.log", "-kernel", kernel.image, "-initrd", "initramfs",
               "-append", " ".join([*KERNEL_OPTIONS, f"tsc_early_khz={time_stamp_counter_khz()}",
                                    "--", init]),
               # The GPU maps the guest's memory, so that must be a file.
               "-machine", "q35,memory-backend=ram",
               "-object", "memory-backend-memfd,id=ram,size=2G,share=on",
               *device("vfio-user-pci", addr=PCI_ADDRESS[-4:], rombar=0,
                       socket={"type": "unix", "path": "gpu.socket"}),
               "-chardev", f"socket,id=agent,fd={agent_fd}",
               *device("virtio-serial-pci", max_ports=2),
               *device("virtserialport", chardev="agent")]
    for tag, folder in shares.items():
        command += ["-fsdev", f"local,id={tag},path={folder},readonly=on,security_model=none",
                    *device("virtio-9p-pci", fsdev=tag, mount_tag=tag)]
    return command


def device_command(machine, count_reads):
    return [initramfs.PCI_GPU, *["--small-bar"] * machine.small_bar,
            *["--count-reads", "reads"] * count_reads, machine.product, "gpu.socket"]


@contextlib.contextmanager
def running(command, log, **options):
    with open(log, "w") as file, subprocess.Popen(
            command, cwd=log.parent, stdin=subprocess.DEVNULL, stderr=file, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def booted(machine, folder, count_reads=False, installed=False):
    """A guest with its driver loaded. The logs stay in `folder`.

    `count_reads` enables card_bytes_read(), and makes a card slow. With `installed`, zebind is in
    /usr/local, and the first process is systemd.
    """
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    shares, mounts = dict(SHARES), {**SHARES, "intel": INTEL_CURRENT}
    if installed:
        subprocess.run(["meson", "install", "--quiet", "--no-rebuild", "-C", paths.BUILD,
                        "--destdir", folder], check=True)
        shares["local"], mounts["local"] = folder / "usr/local", "/usr/local"
    init = SYSTEMD if installed else initramfs.AGENT
    kernel = linux.kernel(machine.linux)
    initramfs.write(folder / "initramfs", kernel, machine.driver, mounts)

    with contextlib.ExitStack() as stack:
        stack.callback((folder / "initramfs").unlink)
        device = stack.enter_context(running(device_command(machine, count_reads),
                                             folder / "device.log"))
        calls.wait_until(lambda: (folder / "gpu.socket").exists() or device.poll() is not None)
        assert device.poll() is None, (folder / "device.log").read_text()

        ours, theirs = socket.socketpair()
        with ours, theirs:
            stack.enter_context(running(qemu_command(kernel, init, shares, theirs.fileno()),
                                        folder / "qemu.log", pass_fds=[theirs.fileno()]))
            ours.settimeout(PATIENCE_S)
            channel = ours.makefile("rwb")
        guest = Guest(machine, folder, channel)
        guest.load_driver()
        yield guest
