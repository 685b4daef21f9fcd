"""A minimal Varlink client for io.zebind."""

import base64
import json
import socket


class CallError(Exception):
    def __init__(self, name, parameters):
        super().__init__(f"{name} {json.dumps(parameters)}")
        self.name = name
        self.parameters = parameters


def inline(data):
    return {"base64": base64.b64encode(data).decode()}


class Connection:
    def __init__(self, path, timeout=120):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(timeout)
        self.socket.connect(path)
        self.pending = bytearray()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send(self, method, parameters, more=False, fds=()):
        method = method if "." in method else f"io.zebind.{method}"
        call = {"method": method, "parameters": parameters}
        if more:
            call["more"] = True
        data = json.dumps(call).encode() + b"\0"
        sent = socket.send_fds(self.socket, [data], fds) if fds else 0
        if sent < len(data):
            self.socket.sendall(data[sent:])

    def receive(self):
        searched = 0
        while (end := self.pending.find(b"\0", searched)) < 0:
            searched = len(self.pending)
            data = self.socket.recv(1 << 20)
            if not data:
                raise ConnectionError("the daemon closed the connection")
            self.pending += data
        reply = json.loads(self.pending[:end])
        del self.pending[: end + 1]
        if "error" in reply:
            raise CallError(reply["error"], reply.get("parameters", {}))
        return reply

    def call(self, method, parameters=None, fds=()):
        self.send(method, parameters or {}, fds=fds)
        return self.receive().get("parameters", {})

    def run(self, parameters, fds=()):
        """Call Run with "more" and fold its replies into one result."""
        self.send("Run", parameters, more=True, fds=fds)
        result = {"buffers": {}, "printf": "", "hints": [], "finished": [], "findings": [],
                  "counts": []}
        while True:
            reply = self.receive()
            part = reply.get("parameters", {})
            for key in ("printf", "hints", "finished", "findings", "counts"):
                if part.get(key):
                    result[key] += part[key]
            for chunk in part.get("chunks") or []:
                buffer = result["buffers"].setdefault(chunk["buffer"], bytearray())
                if chunk["offset"] != len(buffer):
                    raise ValueError(f"chunk at {chunk['offset']}, expected {len(buffer)}")
                buffer += base64.b64decode(chunk["base64"])
            if not reply.get("continues"):
                result["summary"] = part["summary"]
                return result
