# SPDX-License-Identifier: MIT
"""PyOpenCL's own kernels and its calls on the host, against NumPy."""

import threading

import numpy as np
import pyopencl as cl
import pyopencl.algorithm
import pyopencl.array as arrays
import pyopencl.clmath
import pyopencl.clrandom
import pyopencl.tools
from numpy.testing import assert_allclose, assert_array_equal

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
random = np.random.default_rng(1)
floats = random.uniform(0.5, 2, 50_021).astype(np.float32)
integers = random.integers(0, 1 << 12, 20_011, dtype=np.int32)
twice = cl.Program(context,
                   "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }").build()


def elementwise() -> None:
    x = arrays.to_device(queue, floats,
                         allocator=cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue)))
    assert_allclose((cl.clmath.exp(x) + 3 * x)[5:].get(), (np.exp(floats) + 3 * floats)[5:],
                    rtol=1e-5)
    z = (floats + 1j * floats[::-1]).astype(np.complex64)
    assert_allclose((arrays.to_device(queue, z) * x).get(), z * floats,
                    rtol=1e-5)  # includes a header by -I


def reduction_scan_and_sort() -> None:
    x = arrays.to_device(queue, integers)
    assert_array_equal(arrays.sum(x).get(), integers.sum())
    assert_array_equal(arrays.cumsum(x).get(), integers.cumsum())
    sort = cl.algorithm.RadixSort(context, "int *x", key_expr="x[i]", sort_arg_names=["x"])
    (result,), _ = sort(x, key_bits=12)
    assert_array_equal(result.get(), np.sort(integers))


def random_numbers() -> None:
    x = cl.clrandom.PhiloxGenerator(context, seed=1).uniform(queue, 40_000, np.float32).get()
    assert_allclose(np.histogram(x, 4, (0, 1))[0], 10_000, rtol=0.04)


def host_pointer_and_map() -> None:
    host = integers.copy()
    buffer = cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=host)
    for factor in (2, 4):
        twice.twice(queue, host.shape, None, buffer)
        view, _ = cl.enqueue_map_buffer(queue, buffer, cl.map_flags.READ | cl.map_flags.WRITE, 0,
                                        host.shape, np.int32)
        assert view.ctypes.data == host.ctypes.data
        assert_array_equal(view[1:], integers[1:] * factor)
        assert factor == 2 or view[0] == 14
        view[0] = 7
        view.base.release(queue)


def events_and_queues() -> None:
    x, gate, called = arrays.to_device(queue, integers), cl.UserEvent(context), threading.Event()
    ran = twice.twice(queue, (100,), None, x.data, global_offset=(10,), wait_for=[gate])
    ran.set_callback(cl.command_execution_status.COMPLETE, lambda status: called.set())
    queue.flush()
    result, expected = np.empty_like(integers), integers.copy()
    copied = cl.enqueue_copy(cl.CommandQueue(context), result, x.data, wait_for=[ran],
                             is_blocking=False)
    assert not called.wait(0.2)
    gate.set_status(cl.command_execution_status.COMPLETE)
    copied.wait()
    queue.finish()
    expected[10:110] *= 2
    assert_array_equal(result, expected)
    assert called.wait(60)
    assert ran.profile.queued <= ran.profile.submit <= ran.profile.start <= ran.profile.end


for test in (elementwise, reduction_scan_and_sort, random_numbers, host_pointer_and_map,
             events_and_queues):
    test()
    print(f"{test.__name__}: right", flush=True)
