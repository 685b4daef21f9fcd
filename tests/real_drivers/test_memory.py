# SPDX-License-Identifier: MIT
"""Shared buffers, and binds."""

import mmap

import pytest

from real_drivers import remote
from support.calls import MIB, dispatch, words


def test_a_shared_buffer_is_used_in_place(client):
    remote.Hold(client, yields=False).start().finish()


def test_a_shared_buffer_takes_atomics(client):
    total = client.share("total", words(5))
    for expected in (105, 205):
        client.execute(dispatch("count", "total", size=100))
        assert total[:4] == words(expected)


def test_a_shared_range_leaves_its_neighbours_alone(client):
    with client.memfd(words(*range(2048))) as (fd, mapping):
        data = {"fd": 0, "offset": 4 * 1001, "size": 4 * 50}
        client.call("CreateBuffer", {"buffer": {"name": "x", "shared": True, "data": data}}, [fd])
    client.execute(dispatch("add", "x", 7, size=50))
    assert mapping[:] == words(*range(1001), *range(1008, 1058), *range(1051, 2048))


def test_a_shared_buffer_follows_its_file_to_new_pages(client):
    data = client.share("x", words(10))
    client.execute(dispatch("add", "x", 1))
    data.madvise(mmap.MADV_REMOVE)
    client.execute(dispatch("add", "x", 2))
    assert data[:4] == words(2)


@pytest.mark.only(lambda machine: machine.driver == "xe")
def test_pages_that_change_during_a_run_do_not_harm_it(client):
    """xe preempts the run, binds the new pages, and resumes it. i915 would wait for its end."""
    data = client.share("x", words(10))
    hold = remote.Hold(client).start()
    data.madvise(mmap.MADV_REMOVE)
    hold.wait_until_running()
    hold.finish()
    hold.check_that_each_group_ran_once()
    client.execute(dispatch("add", "x", 2))
    assert data[:4] == words(2)


def test_buffers_are_bound_during_a_batch(client):
    """Unlike a run, a task on a queue does not hold up the calls behind it."""
    def submit(launch):
        task = {"queue": queue, "program": client.program, "commands": [{"dispatch": launch}]}
        return client.call("Submit", task)["sequence"]

    queue = client.call("CreateQueue")["queue"]
    hold = remote.Hold(client)
    submit(hold.dispatch)
    hold.wait_until_running()
    sizes = {"page": 4096, "large": 3 * MIB, "medium": 64 << 10}
    for name, size in sizes.items():
        client.create(name, size=size)
        last = submit(dispatch("add", name, size, size=1024))
        hold.wait_until_running()

    hold.flags[0] = 1
    assert "failure" not in client.call("Wait", {"queue": queue, "sequence": last})
    for name, size in sizes.items():
        assert client.read(name) == (words(size) * 1024).ljust(size, b"\0")
    hold.check_that_each_group_ran_once()


def test_freed_memory_comes_back_as_zeros(daemon):
    for _ in range(2):
        with daemon.connect() as client:
            client.load()
            for size in (4096, MIB, 4096, MIB):
                client.create("x", size=size)
                client.execute(dispatch("add", "x", 9, size=size // 4))
                assert client.read("x") == words(9) * (size // 4)
                client.call("Release", {"buffers": ["x"]})
