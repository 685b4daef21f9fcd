# SPDX-License-Identifier: MIT
"""Builds a network in OpenVINO's file format, and runs it through OpenVINO's C library.

As a command: openvino_ir.py DEVICE OUTPUT [PROPERTY VALUE]... runs model.xml on input.bin.
"""

import ctypes
import math
import sys
import xml.etree.ElementTree as xml
from pathlib import Path
from typing import Any, NamedTuple, Sequence

PREFIX = Path("/opt/zebind-openvino")
VERSION = "2026.4.0"
PACKAGES = tuple(f"libopenvino-{part}={VERSION}"
                 for part in ("intel-gpu-plugin", "intel-cpu-plugin", "ir-frontend"))
PRECISIONS = {"f32": "FP32", "i64": "I64", "i32": "I32"}


class Value(NamedTuple):
    layer: int
    port: int
    shape: tuple[int, ...]
    element: str


class Network:
    def __init__(self) -> None:
        self.root = xml.Element("net", name="network", version="11")
        self.layers, self.edges = xml.SubElement(self.root,
                                                 "layers"), xml.SubElement(self.root, "edges")
        self.weights = bytearray()

    def add(self, kind: str, inputs: Sequence[Value], result: Sequence[int], element: str = "f32",
            opset: int = 1, **attributes: object) -> Value:
        """Add an operation whose result has the shape `result`."""
        value = Value(len(self.layers), len(inputs), tuple(result), element)
        layer = xml.SubElement(self.layers, "layer", id=str(value.layer),
                               name=f"{kind}{value.layer}", type=kind, version=f"opset{opset}")
        xml.SubElement(layer, "data", {
            name: ",".join(map(str, item)) if isinstance(item, tuple) else str(item)
            for name, item in attributes.items()})
        for side, first, ports in [("input", 0, inputs),
                                   ("output", value.port, [value] * (kind != "Result"))]:
            group = xml.SubElement(layer, side)
            for number, each in enumerate(ports, first):
                port = xml.SubElement(group, "port", id=str(number),
                                      precision=PRECISIONS[each.element])
                for size in each.shape:
                    xml.SubElement(port, "dim").text = str(size)
        for number, source in enumerate(inputs):
            ends = {"from-layer": source.layer, "from-port": source.port,
                    "to-layer": value.layer, "to-port": number}
            xml.SubElement(self.edges, "edge", {key: str(end) for key, end in ends.items()})
        return value

    def parameter(self, *shape: int) -> Value:
        return self.add("Parameter", [], shape, shape=shape, element_type="f32")

    def constant(self, array: Any) -> Value:
        """Add a NumPy array, as i64 if it holds integers, else as f32."""
        element, dtype = ("i64", "<i8") if array.dtype.kind == "i" else ("f32", "<f4")
        data, offset = array.astype(dtype).tobytes(), len(self.weights)
        self.weights += data + bytes(-len(data) % 8)
        return self.add("Const", [], array.shape, element, shape=array.shape, element_type=element,
                        offset=offset, size=len(data))

    def save(self, result: Value, folder: Path) -> None:
        self.add("Result", [result], ())
        xml.ElementTree(self.root).write(folder / "model.xml")
        (folder / "model.bin").write_bytes(self.weights)


def infer(device: str, output: Path, properties: list[str]) -> None:
    library = ctypes.CDLL(str(PREFIX / f"lib/libopenvino_c.so.{VERSION}"))
    library.ov_get_last_err_msg.restype = ctypes.c_char_p

    def call(name: str, *arguments: object) -> None:
        if library[name](*arguments):
            sys.exit(f"{name}: {' '.join((library.ov_get_last_err_msg() or b'').decode().split())}")

    def get(name: str, *arguments: object, after: Sequence[bytes] = ()) -> ctypes.c_void_p:
        result = ctypes.c_void_p()
        call(name, *arguments, ctypes.byref(result), *after)
        return result

    def memory(tensor: ctypes.c_void_p) -> tuple[ctypes.c_void_p, int]:
        return get("ov_tensor_data", tensor), get("ov_tensor_get_byte_size", tensor).value or 0

    core = get("ov_core_create")
    model = get("ov_core_compile_model_from_file", core, b"model.xml", device.encode(),
                ctypes.c_size_t(len(properties)), after=[word.encode() for word in properties])
    request = get("ov_compiled_model_create_infer_request", model)
    tensor = get("ov_infer_request_get_input_tensor", request)
    address, size = memory(tensor)
    inputs, results = Path("input.bin").read_bytes(), []
    for index in range(math.ceil(len(inputs) / size)):
        ctypes.memmove(address, inputs[index * size:(index + 1) * size], size)
        if index % 2:
            call("ov_infer_request_start_async", request)
            call("ov_infer_request_wait", request)
        else:
            call("ov_infer_request_infer", request)
        result = get("ov_infer_request_get_output_tensor", request)
        results.append(ctypes.string_at(*memory(result)))
        library.ov_tensor_free(result)
    output.write_bytes(b"".join(results))
    library.ov_tensor_free(tensor)
    library.ov_infer_request_free(request)
    library.ov_compiled_model_free(model)
    library.ov_core_free(core)


if __name__ == "__main__":
    infer(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])
