# SPDX-License-Identifier: MIT
"""Several queues of one connection, copies and fills, the ring, and chosen addresses."""

from real_drivers import remote
from support import ring
from support.calls import MIB, Queue, copy, dispatch, fill, words

ADDRESS = 0x7F12_3450_0000


def test_queues_wait_for_each_other_and_for_a_signal(client):
    first, second = Queue(client), Queue(client)
    client.create("large", size=MIB)
    client.create("part", parent="large", offset=4096, size=8)
    client.create("x", size=8)

    first.submit(fill("large", words(3), 8192), held=True)
    second.submit(dispatch("add", "part", 1), copy("x", "part", 8), after=[first.point(1)],
                  profile=True)
    assert second.wait(1, timeoutMs=0) == {"ended": 0}
    client.call("Signal", first.point(1))
    (times,) = second.wait(1)["times"]
    assert times["startNs"] <= times["endNs"]
    assert client.read("x") == words(4, 3)


def test_a_queue_overtakes_another_and_outlives_its_cancellation(client):
    busy, other = Queue(client), Queue(client)
    client.create("x", size=4)
    hold = remote.Hold(client)
    busy.submit(hold.dispatch)
    hold.wait_until_running()

    other.finish(dispatch("add", "x", 1))
    assert busy.wait(1, timeoutMs=0) == {"ended": 0}
    client.call("Cancel", {"queue": busy.id})
    assert busy.wait(1)["failure"]["error"] == "Cancelled"
    other.finish(dispatch("add", "x", 1))
    assert client.read("x") == words(2)


def test_tasks_come_through_the_ring(client):
    kernel = [kernel["name"] for kernel in client.load()["kernels"]].index("add")
    with client.memfd(bytes(ring.BYTES)) as (fd, memory):
        writer = ring.Ring(client, fd, memory)
    first, second = Queue(client, slot=0), Queue(client, slot=1)
    client.create("x", size=8)

    adds = [ring.dispatch(client.program, kernel, ring.buffer("x"), ring.value(words(amount)))
            for amount in range(100)]
    writer.send(ring.submit(first.id, ring.fill(ring.place("x"), words(50), 4))
                + b"".join(ring.submit(first.id, add) for add in adds)
                + ring.submit(second.id, ring.copy(ring.place("x", 4), ring.place("x"), 4),
                              after=[(first.id, 101)]))
    remote.wait_until(lambda: writer.slot(1) == (1, 0, 0))
    assert client.read("x") == words(5000, 5000)


def test_buffers_side_by_side_at_chosen_addresses(client):
    client.create("own", size=MIB, address=ADDRESS)
    shared = client.share("shared", bytes(4096), address=ADDRESS + MIB)
    client.execute(dispatch("add", {"address": ADDRESS + MIB - 4}, 7),
                   dispatch("add", {"address": ADDRESS + MIB}, 8))
    assert (client.read("own", offset=MIB - 4), shared[:4]) == (words(7), words(8))


def test_a_launch_goes_in_portions_among_many_connections(daemon, client):
    for _ in range(4):
        daemon.connect().call("ListDevices")
    client.create("total", size=4)
    client.execute(dispatch("count", "total", size=[90, 70], local=[1, 1]))
    assert client.read("total") == words(90 * 70)
