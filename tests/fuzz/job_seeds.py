"""Conversations that use every method. Descriptor 0 is an empty memfd, and 1 is the zebin."""

import re

from support.calls import dispatch, message

SQUARE = dispatch("square", "a", {"buffer": "a", "offset": 4}, 4, size=[4], local=[2], offset=[0])
IMAGE = {"kind": "image2d_array", "order": "rg", "channel": "float", "width": 3, "height": 2,
         "layers": 2, "rowPitch": 32}
EDGES = [0, 3, 4097, 1 << 31, (1 << 32) - 1, 1 << 32, (1 << 63) - 1]
SAMPLER = {"normalized": True, "addressing": "repeat", "filter": "linear"}


def create(**fields):
    return message("CreateBuffer", {"buffer": {"name": "a", **fields}})


def seeds():
    run = {"program": 1, "dispatches": [SQUARE, SQUARE], "read": ["a"], "timeoutMs": 5,
           "profile": True, "hints": True}
    own = {"zebin": {"fd": 1}, "device": "soft-skl", "dispatches": [SQUARE],
           "buffers": [{"name": "a", "size": 64, "data": {"fd": 0, "offset": 8, "size": 32}}]}
    changes = [{"dispatch": 0, "argument": 2, "value": {"base64": "AQAAAA=="}, "global": [8]}]
    others = dispatch("square", {"null": True}, {"local": 4}, 0.5, {"sampler": SAMPLER}, program=1)
    transfers = (message("WriteBuffer", {"name": "a", "offset": 1, "data": {"base64": "AAEC"}})
                 + message("ReadBuffer", {"name": "a", "offset": 2, "size": 40}, more=True))
    conversations = [
        message("Run", own),
        message("Explain", own),
        message("ListDevices") + message("Load", {"zebin": {"fd": 1}}),
        b'{"method":"org.varlink.service.GetInfo"}\0{"method":"org.varlink.service.'
        b'GetInterfaceDescription","parameters":{"interface":"io.zebind"}}',
        create(size=64) + message("Run", run, more=True) + message("Run", {**run, "linked": True}),
        create(size=64) + message("Run", run, oneway=True) + message("Cancel"),
        create(size=64) + message("Run", {**run, "dispatches": [others]}),
        create(size=14, uninitialized=True) + message("Run", {**run, "check": True, "count": True}),
        create(size=64) + message("Prepare", {"program": 1, "dispatches": [SQUARE]})
        + message("Replay", {"prepared": 1, "repeat": 2, "changes": changes})
        + message("Release", {"prepared": [1], "buffers": ["a"], "programs": [1]}),
        create(image=IMAGE) + transfers + message("ReadBuffer", {"name": "a", "fd": 0}),
        create(shared=True, data={"fd": 0, "size": 64}) + transfers + message("Run", run),
        create(shared=True, image=IMAGE, data={"fd": 0, "size": 128}) + transfers,
        create(image=IMAGE) + transfers + message("Load", {"zebin": {"fd": 1}}),
    ]
    for conversation in conversations:
        text = conversation.rstrip(b"\0")
        yield from (text, b"\0" + text)
        # Changing bytes seldom makes one valid number out of another.
        for number in re.finditer(rb"(?<=[ \[])\d+", text):
            yield from (b"%s%d%s" % (text[:number.start()], edge, text[number.end():])
                        for edge in EDGES)
