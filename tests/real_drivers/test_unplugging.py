# SPDX-License-Identifier: MIT
"""This spends the guest, so the file's name sorts last."""

from real_drivers import remote
from support import calls


def test_every_client_hears_that_the_device_is_lost(client, daemon, guest):
    idle = daemon.connect()
    idle.check_adding()
    remote.Hold(client).start()
    guest.unplug_gpu()
    assert client.outcome() == "DeviceLost"
    assert calls.failure(idle.check_adding)[0] == "DeviceLost"
