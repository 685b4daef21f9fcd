"""Records of every kind, for what ring.c sets up: program 1, buffer "a", image "i", two queues."""

from support.calls import words
from support.ring import (HELD, PROFILE, argument, buffer, copy, dispatch, fill, place, signal,
                          submit, value)


def seeds():
    square = dispatch(1, 0, buffer("a", 4, 64), argument(2, offset=1 << 46), value(words(4)),
                      size=(4, 2), local=(2, 1), offset=(1, 0))
    others = dispatch(1, 0, argument(0), argument(4, size=4), argument(5, sampler=(1, 3, 1)))
    return [
        submit(1, square, square, flags=PROFILE, timeout_ms=5),
        submit(1, others) + submit(1),
        submit(2, fill(place("a", 8, (32, 128)), words(7), 16, 2, 2), flags=HELD)
        + submit(1, copy(place("i", origin=(1, 1, 0)), place("a"), 8, 1, 2), after=[(2, 1)])
        + signal(2, 1),
        submit(1, fill(place("i"), words(1, 2), 24, 2, 2), copy(place("a"), place("a", 64), 64)),
    ]
