device = declare_dependency(
  link_with: static_library(
    'device',
    files('address.c', 'device.c', 'discovery.c', 'memory.c', 'soft.c', 'waiter.c'),
    dependencies: [base, soft, libdrm, libuv, threads],
  ),
  dependencies: [base, soft, libdrm, libuv, threads],
)
