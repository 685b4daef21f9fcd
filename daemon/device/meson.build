device = declare_dependency(
  link_with: static_library(
    'device',
    files(
      'address.c',
      'device.c',
      'discovery.c',
      'i915.c',
      'i915_probe.c',
      'i915_queue.c',
      'memory.c',
      'node.c',
      'null.c',
      'soft.c',
      'waiter.c',
      'xe.c',
      'xe_memory.c',
      'xe_probe.c',
    ),
    dependencies: [base, control, soft, libdrm, libuv, threads],
  ),
  dependencies: [base, control, soft, libdrm, libuv, threads],
)
