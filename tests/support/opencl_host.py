"""An OpenCL program: for each job on standard input, one line of results on standard output."""

import base64
import ctypes
import json
import os
import struct
import sys
import tempfile
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p


def numbered(first, names):
    return {name: first + index for index, name in enumerate(names.split())}


DEVICE_TYPE_GPU = c_uint64(4)
READ_WRITE, COPY_HOST_MEMORY = 1, 32
MAP_READ_WRITE = c_uint64(3)
ORDERS = numbered(0x10B0, """r a rg ra rgb rgba bgra argb intensity luminance rx rgx rgbx depth
                             depth_stencil srgb srgbx srgba sbgra abgr""")
CHANNELS = numbered(0x10D0, """snorm_int8 snorm_int16 unorm_int8 unorm_int16 unorm_short_565
    unorm_short_555 unorm_int_101010 signed_int8 signed_int16 signed_int32 unsigned_int8
    unsigned_int16 unsigned_int32 half_float float""")
KINDS = numbered(0x10F1, "image2d image3d image2d_array image1d image1d_array image1d_buffer")
ADDRESSING = numbered(0x1130, "none clamp_to_edge clamp repeat mirrored_repeat")
FILTERS = numbered(0x1140, "nearest linear")
IMAGE_ELEMENT_SIZE = 0x1111

library = ctypes.CDLL("libOpenCL.so.1")


class Refusal(Exception):
    pass


def call(name, *arguments):
    if status := getattr(library, name)(*arguments):
        raise Refusal(f"{name} gave {status}")


def create(name, *arguments):
    status, function = c_int(), getattr(library, name)
    function.restype = c_void_p
    handle = c_void_p(function(*arguments, byref(status)))
    if status:
        raise Refusal(f"{name} gave {status.value}")
    return handle


def sizes(values):
    return (c_size_t * len(values))(*values) if values else None


def contents(buffer):
    data = base64.b64decode(buffer.get("data", {}).get("base64", ""))
    return data.ljust(buffer.get("size", 0), b"\0")


class Buffer:
    def __init__(self, data):
        self.size = c_size_t(len(data))
        self.handle = create("clCreateBuffer", context, c_uint64(READ_WRITE | COPY_HOST_MEMORY),
                             self.size, data)

    def bind(self, kernel, index, offset):
        call("clSetKernelArg", kernel, index, c_size_t(8), byref(self.handle))

    def read(self):
        data = ctypes.create_string_buffer(self.size.value)
        call("clEnqueueReadBuffer", queue, self.handle, True, c_size_t(0), self.size, data,
             0, None, None)
        return data.raw

    def release(self):
        call("clReleaseMemObject", self.handle)


class SharedBuffer:
    """Only shared virtual memory can be passed at any offset."""

    def __init__(self, data):
        self.size = c_size_t(len(data))
        library.clSVMAlloc.restype = c_void_p
        self.pointer = c_void_p(library.clSVMAlloc(context, c_uint64(READ_WRITE), self.size, 0))
        self.while_mapped(ctypes.memmove, data, len(data))

    def while_mapped(self, function, *arguments):
        call("clEnqueueSVMMap", queue, True, MAP_READ_WRITE, self.pointer, self.size, 0, None, None)
        result = function(self.pointer, *arguments)
        call("clEnqueueSVMUnmap", queue, self.pointer, 0, None, None)
        call("clFinish", queue)
        return result

    def bind(self, kernel, index, offset):
        call("clSetKernelArgSVMPointer", kernel, index, c_void_p(self.pointer.value + offset))

    def read(self):
        return self.while_mapped(ctypes.string_at, self.size.value)

    def release(self):
        library.clSVMFree(context, self.pointer)


class Image(Buffer):
    def __init__(self, shape, data):
        width, height, depth, layers = (shape.get(key, 0)
                                        for key in ("width", "height", "depth", "layers"))
        self.region = ([size for size in (width, height, depth, layers) if size] + [1, 1])[:3]
        self.pixels = self.region[0] * self.region[1] * self.region[2]
        data = data.ljust(16 * self.pixels, b"\0")
        parent = Buffer(data).handle.value if shape["kind"] == "image1d_buffer" else 0
        description = struct.pack("I6N2IP", KINDS[shape["kind"]], width, height, depth, layers,
                                  0, 0, shape.get("levels", 0), 0, parent)
        # The driver may fill an image with a kernel of its own, which would clutter a dump.
        filled = not parent and "levels" not in shape and "RENDER_NODE_NULL" not in os.environ
        self.handle = create("clCreateImage", context,
                             c_uint64(READ_WRITE | (COPY_HOST_MEMORY if filled else 0)),
                             struct.pack("2I", ORDERS[shape["order"]], CHANNELS[shape["channel"]]),
                             description, data if filled else None)

    def read(self):
        element = c_size_t()
        call("clGetImageInfo", self.handle, IMAGE_ELEMENT_SIZE, c_size_t(8), byref(element), None)
        data = ctypes.create_string_buffer(element.value * self.pixels)
        call("clEnqueueReadImage", queue, self.handle, True, sizes([0, 0, 0]), sizes(self.region),
             c_size_t(0), c_size_t(0), data, 0, None, None)
        return data.raw


def set_argument(kernel, index, argument, buffers):
    if "buffer" in argument:
        return buffers[argument["buffer"]].bind(kernel, index, argument.get("offset", 0))
    if "local" in argument:
        return call("clSetKernelArg", kernel, index, c_size_t(argument["local"]), None)
    if sampler := argument.get("sampler"):
        value = bytes(create("clCreateSampler", context, sampler["normalized"],
                             ADDRESSING[sampler["addressing"]], FILTERS[sampler["filter"]]))
    elif "null" in argument:
        value = bytes(8)
    elif "base64" in argument:
        value = base64.b64decode(argument["base64"])
    elif "real" in argument:  # other widths come as base64, since 22.43 cannot tell us the type
        value = struct.pack("f", argument["real"])
    else:  # the driver takes as many bytes as the argument has
        value = (argument["integer"] % 2**64).to_bytes(8, "little")
    call("clSetKernelArg", kernel, index, c_size_t(len(value)), value)


def run(job):
    zebin = base64.b64decode(job["zebin"])
    program = create("clCreateProgramWithBinary", context, 1, byref(device), sizes([len(zebin)]),
                     byref(c_char_p(zebin)), None)
    call("clBuildProgram", program, 1, byref(device), job.get("options", "").encode(), None, None)

    with_offsets = {argument["buffer"] for dispatch in job["dispatches"]
                    for argument in dispatch["args"] if argument.get("offset")}
    buffers = {}
    for buffer in job.get("buffers", []):
        name, data = buffer["name"], contents(buffer)
        kind = SharedBuffer if name in with_offsets else Buffer
        buffers[name] = Image(buffer["image"], data) if "image" in buffer else kind(data)

    for dispatch in job["dispatches"]:
        kernel = create("clCreateKernel", program, dispatch["kernel"].encode())
        for index, argument in enumerate(dispatch["args"]):
            set_argument(kernel, index, argument, buffers)
        call("clEnqueueNDRangeKernel", queue, kernel, c_uint(len(dispatch["global"])),
             *(sizes(dispatch.get(key)) for key in ("offset", "global", "local")), 0, None, None)
        call("clFinish", queue)
        call("clReleaseKernel", kernel)

    read = {name: base64.b64encode(buffers[name].read()).decode() for name in job.get("read", [])}
    for buffer in buffers.values():
        buffer.release()
    call("clReleaseProgram", program)
    return read


platform, device = c_void_p(), c_void_p()
call("clGetPlatformIDs", 1, byref(platform), None)
call("clGetDeviceIDs", platform, DEVICE_TYPE_GPU, 1, byref(device), None)
context = create("clCreateContext", None, 1, byref(device), None, None)
queue = create("clCreateCommandQueueWithProperties", context, device, None)

results = os.fdopen(os.dup(1), "w")
for line in sys.stdin:
    with tempfile.TemporaryFile("w+", errors="replace") as printed:
        os.dup2(printed.fileno(), 1)
        try:
            result = {"buffers": run(json.loads(line))}
        except Refusal as refusal:
            result = {"error": str(refusal)}
        ctypes.CDLL(None).fflush(None)
        printed.seek(0)
        print(json.dumps({**result, "printf": printed.read()}), file=results, flush=True)
    if "error" in result:
        os._exit(1)
