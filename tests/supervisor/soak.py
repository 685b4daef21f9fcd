#!/usr/bin/python3
"""Hold many connections and run checked jobs on them, while other clients misbehave.

A third of them use JSON, a third the ring, and a third OpenCL. The daemon has its default limits,
and the rogues share a tenant with the first two kinds. Only crashes, which rightly suspend a
tenant, are kept to a second one, which the OpenCL clients share. The soak fails on a wrong result,
on an honest client's error, or if descriptors, processes or memory are not given back.
"""

import argparse
import base64
import collections
import contextlib
import multiprocessing
import os
import pathlib
import random
import resource
import selectors
import signal
import socket
import subprocess
import sys
import time

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1]))
from support import calls, paths, ring, service, wire  # noqa: E402

CONFIG = "tenants: [{socket: SECOND, strikes: 0}]"
PATIENCE_S = 120
MAX_GROWTH_KIB = 1024
BUILDS = ["skl-22", "tgllp-22", "dg2-22"]


class Honest(calls.Client):
    """Adds to a resident buffer, so that each result depends on all of the jobs before it."""

    def __init__(self, path, chance):
        super().__init__(path, PATIENCE_S)
        self.chance = chance
        self.values = [chance.getrandbits(32) for _ in range(chance.randint(1, 96))]
        self.load(zebin=wire.inline(calls.zebin(chance.choice(BUILDS))))
        self.create("data", calls.words(*self.values))

    def start_job(self):
        amount = self.chance.getrandbits(32)
        self.values = [(value + amount) % 2**32 for value in self.values]
        add = calls.dispatch("add", "data", amount, size=len(self.values))
        self.send("Run", self.job(add, read=["data"], timeoutMs=PATIENCE_S * 1000))

    def check_job(self):
        chunks = self.receive()["parameters"]["chunks"]
        result = b"".join(base64.b64decode(chunk["base64"]) for chunk in chunks)
        assert result == calls.words(*self.values), "a wrong result"


def come_and_go(zebind, chance):
    with Honest(zebind.socket, chance) as client:
        client.start_job()
        client.check_job()


def die_mid_run(zebind, chance):
    if (pid := os.fork()) == 0:
        try:
            service.start_held_run(client := calls.Client(zebind.socket))
            client.pipeline(calls.message("ListDevices") * chance.randint(0, 20))
            os.kill(os.getpid(), signal.SIGKILL)
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGKILL


def spin(zebind, chance):
    with calls.Client(zebind.socket) as client:
        client.load()
        endless, timeout_ms = calls.Gate(client).dispatch, chance.randint(1, 100)
        assert calls.failure(client.execute, endless, timeoutMs=timeout_ms)[0] == "TimedOut"
        assert service.adds_up(client)


def fault(zebind, chance):
    with calls.Client(zebind.socket) as client:
        client.load()
        poke = calls.dispatch("poke", calls.UNMAPPED + 4 * chance.getrandbits(24))
        assert calls.failure(client.execute, poke)[0] == "Fault"
        assert service.adds_up(client)


def send_rubbish(zebind, chance):
    zebin = bytearray(calls.zebin())
    for _ in range(20):
        zebin[chance.randrange(len(zebin))] = chance.getrandbits(8)
    rubbish = chance.choice([
        chance.randbytes(chance.randint(1, 100_000)),
        calls.message("Load", {"zebin": wire.inline(zebin)}),
        calls.message("Load", {"zebin": {"fd": 0}}),
        calls.message("ListDevices")[:-5],
        calls.message("ListDevices") * 2000,
        b"[" * 100_000 + b"\0",
    ])
    pipe = os.pipe()
    with calls.Client(zebind.socket, 1) as client, contextlib.suppress(OSError):
        socket.send_fds(client.socket, [rubbish], pipe * chance.randint(1, 100))
        time.sleep(chance.random() / 10)
    for fd in pipe:
        os.close(fd)


def scribble_on_a_ring(zebind, chance):
    with calls.Client(zebind.socket) as client, contextlib.suppress(OSError):
        writer = ring.open_on(client)
        task = ring.submit(calls.Queue(client, slot=0).id, flags=ring.HELD)
        writer.send(task * chance.randint(0, 2000) + chance.randbytes(8 * chance.randint(0, 9)))
        time.sleep(chance.random() / 10)


def print_and_never_read(zebind, chance):
    with calls.Client(zebind.socket) as client:
        client.load()
        job = client.job(calls.dispatch("say_wide", size=256))
        client.pipeline(calls.message("Run", job, more=True) * 100)
        time.sleep(chance.random())


def lose_a_worker(zebind, chance):
    crash = chance.random() < 0.5
    with calls.Client(zebind.second_socket if crash else zebind.socket) as client:
        service.start_held_run(client)
        entry = max((entry for entry in zebind.status()["connections"]
                     if entry["pid"] == os.getpid()), key=lambda entry: entry["id"])
        os.kill(entry["workerPid"], signal.SIGABRT if crash else signal.SIGKILL)
        assert service.has_ended(client)


def lose_a_spare(zebind, chance):
    """Once it is stopped, a spare can be given a client, but cannot begin to serve it."""
    with contextlib.suppress(ProcessLookupError, FileNotFoundError, IndexError):
        pid = chance.choice(zebind.spares())
        service.freeze(pid)
        is_spare = pid in zebind.spares()
        time.sleep(chance.random() / 10 if is_spare else 0)
        os.kill(pid, signal.SIGKILL if is_spare else signal.SIGCONT)


ACTS = [come_and_go, die_mid_run, spin, fault, send_rubbish, scribble_on_a_ring,
        print_and_never_read, lose_a_worker, lose_a_spare]


def repeat(act, zebind, seed, stop, count):
    chance = random.Random(seed)
    while True:
        act(zebind, chance)
        count.value += 1
        if stop.wait(chance.random() / 5):
            return


@contextlib.contextmanager
def rogues(zebind, seed):
    """Yields a counter for each act."""
    context = multiprocessing.get_context("fork")
    stop, counts = context.Event(), {act.__name__: context.Value("q") for act in ACTS}
    processes = [context.Process(target=repeat, name=act.__name__, daemon=True,
                                 args=(act, zebind, seed, stop, counts[act.__name__]))
                 for act in ACTS]
    for process in processes:
        process.start()
    try:
        yield counts
    finally:
        stop.set()
        for process in processes:
            process.join(PATIENCE_S)
    assert not (failed := [process.name for process in processes if process.exitcode != 0]), failed


def run_jobs(clients, total):
    idle, started, checked = collections.deque(clients), 0, 0
    with selectors.DefaultSelector() as selector:
        for client in clients:
            selector.register(client.socket, selectors.EVENT_READ, client)
        while checked < total:
            while idle and started < total:
                idle.popleft().start_job()
                started += 1
            ready = selector.select(PATIENCE_S)
            assert ready, "no job has finished for a long time"
            for key, _ in ready:
                key.data.check_job()
                idle.append(key.data)
            checked += len(ready)


@contextlib.contextmanager
def library_clients(kind, path, connections, jobs, seed):
    zebin = pathlib.Path(path).with_name(f"{kind}.zebin")
    zebin.write_bytes(calls.zebin())
    command = [paths.BUILD / "tests/supervisor/soak-client", kind, zebin, connections, jobs, seed]
    env = {**os.environ, "ZEBIND_SOCKET": path, "OCL_ICD_VENDORS": paths.OPENCL_DRIVER,
           "XDG_CACHE_HOME": zebin.parent}
    with subprocess.Popen(list(map(str, command)), env=env, text=True, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == "connected\n"
        yield process
    assert process.returncode == 0


def resources(zebind):
    status = zebind.status()
    return {
        "connections": len(status["connections"]),
        "leased bytes": status["leasedBytes"],
        "workers": len(service.children(zebind.pid)),
        "descriptors": len(os.listdir(f"/proc/{zebind.pid}/fd")),
        "mappings of workers": pathlib.Path(f"/proc/{zebind.pid}/maps").read_text().count("memfd"),
    }


def resources_at_rest(zebind):
    samples = [None]

    def steady():
        time.sleep(0.3)
        samples.append(resources(zebind))
        return samples[-1] == samples[-2] and samples[-1]["connections"] == 0

    calls.wait_until(steady)
    return samples[-1]


def heap_kib(zebind):
    return service.kibibytes(service.process_fields(zebind.pid), "RssAnon")


def soak(connections, jobs, seed):
    chance = random.Random(seed)
    for build in BUILDS:
        calls.zebin(build)
    with service.started(CONFIG) as zebind:
        before, heap_before = resources_at_rest(zebind), heap_kib(zebind)
        start = time.monotonic()
        with rogues(zebind, seed) as counts, contextlib.ExitStack() as stack:
            share, their_jobs = connections // 3, jobs // 3
            clients = [stack.enter_context(Honest(zebind.socket, chance))
                       for _ in range(connections - 2 * share)]
            others = [stack.enter_context(library_clients(kind, path, share, their_jobs, seed))
                      for kind, path in (("ring", zebind.socket), ("opencl", zebind.second_socket))]
            run_jobs(clients, jobs - 2 * their_jobs)
            assert [process.stdout.readline() for process in others] == ["right\n"] * 2
            assert len(zebind.status()["connections"]) >= connections
        print(f"{jobs} jobs were right, on {connections} connections, in "
              f"{time.monotonic() - start:.0f} s")
        print("meanwhile:", {name: count.value for name, count in counts.items()})

        after, heap_after = resources_at_rest(zebind), heap_kib(zebind)
        print(f"before: {before}, {heap_before} KiB\nafter:  {after}, {heap_after} KiB")
        assert after == before
        assert paths.SANITIZED or heap_after - heap_before <= MAX_GROWTH_KIB
        assert zebind.tenant()["crashes"] == zebind.tenant()["refused"] == 0, zebind.log()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--connections", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=1)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    soak(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
