# SPDX-License-Identifier: MIT
"""The roads out of a card's memory, which the CPU can read only very slowly."""

import random

import numpy as np
import pytest

from support.calls import MIB, dispatch

pytestmark = [pytest.mark.only(lambda machine: machine.is_card and machine.linux == "6.12"),
              pytest.mark.boot(count_reads=True)]


def from_a_run(client, data, count):
    client.create("x", data)
    return client.execute(dispatch("add", "x", 1, size=count), read=["x"])["buffers"]["x"]


def as_chunks(client, data, count):
    client.create("x", data)
    client.execute(dispatch("add", "x", 1, size=count))
    return client.read("x")


def into_a_file(client, data, count):
    client.create("x", data)
    client.execute(dispatch("add", "x", 1, size=count))
    with client.memfd(bytes(len(data))) as (fd, mapping):
        client.call("ReadBuffer", {"name": "x", "fd": 0}, [fd])
    return mapping[:]


def through_a_copied_shared_buffer(client, data, count):
    """The GPU cannot use a range at an odd offset in place."""
    with client.memfd(bytes(4) + data) as (fd, mapping):
        buffer = {"name": "x", "shared": True, "data": {"fd": 0, "offset": 4}}
        client.call("CreateBuffer", {"buffer": buffer}, [fd])
    client.execute(dispatch("add", "x", 1, size=count))
    return mapping[4:]


@pytest.mark.parametrize("road", [from_a_run, as_chunks, into_a_file,
                                  through_a_copied_shared_buffer])
def test_the_cpu_reads_little_of_a_cards_memory(client, guest, road):
    values = np.frombuffer(random.Random(1).randbytes(6 * MIB), "u4")
    before = guest.card_bytes_read()
    assert road(client, values.tobytes(), len(values)) == (values + 1).tobytes()
    assert guest.card_bytes_read() - before <= 8 << 10  # the driver reads a little for each job
