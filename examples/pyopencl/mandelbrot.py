#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""NumPy arrays in, a kernel, NumPy arrays out. This is plain PyOpenCL, and knows nothing of zebind.

usage: zebinctl --private exec -- ./mandelbrot.py
"""

import numpy as np
import pyopencl as cl  # type: ignore[import]
import pyopencl.array  # type: ignore[import]

SOURCE = """
kernel void escape(global const float2 *points, global int *steps)
{
    float2 c = points[get_global_id(0)], z = 0;
    int step = 0;

    for (; step < 64 && dot(z, z) <= 4; step++)
        z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    steps[get_global_id(0)] = step;
}
"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
print(context.devices[0].name)

plane = np.linspace(-2.1, 0.6, 60) + 1j * np.linspace(-1, 1, 11)[:, np.newaxis]
points = pyopencl.array.to_device(queue, plane.astype(np.complex64))
steps = pyopencl.array.empty(queue, plane.shape, np.int32)
cl.Program(context, SOURCE).build().escape(queue, (plane.size,), None, points.data, steps.data)

for row in steps.get():
    print("".join(" -+#"[level] for level in np.digitize(row, [5, 10, 64])).rstrip())
