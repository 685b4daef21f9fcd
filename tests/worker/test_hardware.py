"""What only a kernel driver brings out, on the strict render node."""

import pytest

from support import calls, daemon as daemons, render_node
from support.calls import dispatch, message, words


@pytest.fixture
def worker_daemon(request):
    with daemons.started(env=render_node.environment("tgllp", *request.param)) as running:
        yield running


def on(*settings):
    return pytest.mark.parametrize("worker_daemon", settings, indirect=True, ids=str)


@on(("i915", "no-userptr"))
def test_a_shared_buffer_that_is_copied_stays_in_step(client):
    used, unused = client.share("used", words(1)), client.share("unused", words(1))
    add = message("Run", client.job(dispatch("add", "used", 1)))
    used[:] = unused[:] = words(10)
    client.pipeline(add, add, message("Run", client.job(dispatch("add", "x", 1))), add)
    assert client.outcomes(4) == ["ok"] * 4
    assert (used[:], unused[:], client.read("used")) == (words(13), words(10), words(13))


@on(("i915",), ("xe",))
def test_runs_that_share_a_submission_end_apart(client, gate):
    def run(first, **fields):
        return message("Run", client.job(first, **fields))

    client.pipeline(run(dispatch("append_digit", "x", 1)), run(gate.dispatch, timeoutMs=100),
                    run(dispatch("append_digit", "x", 9), linked=True),
                    run(dispatch("append_digit", "x", 2)))
    assert client.outcomes(4) == ["ok", "TimedOut", "Cancelled", "ok"]
    assert client.read("x", size=4) == words(12)


@on(("i915", "unplug=1"))
def test_nothing_is_answered_after_the_device_is_lost(client):
    client.pipeline(message("Run", client.job(dispatch("add", "x", 1))), message("ListDevices"))
    assert calls.failure(client.receive)[0] == "DeviceLost"
    with pytest.raises(ConnectionError):
        client.receive()
