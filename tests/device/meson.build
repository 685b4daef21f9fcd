render_node = shared_library(
  'render-node',
  files(
    'node/drm.c',
    'node/dump.c',
    'node/fence.c',
    'node/filesystem.c',
    'node/handles.c',
    'node/i915.c',
    'node/i915_context.c',
    'node/i915_query.c',
    'node/ioctl.c',
    'node/memory.c',
    'node/queue.c',
    'node/settings.c',
    'node/space.c',
    'node/walk.c',
    'node/xe.c',
    'node/xe_query.c',
  ),
  # glibc declares paths never to be null, and Intel's driver passes one that is.
  c_args: cc.get_supported_arguments('-fno-delete-null-pointer-checks'),
  dependencies: [base, soft, threads, libdrm.partial_dependency(compile_args: true)],
)

device_rig = declare_dependency(
  link_with: [static_library('device-rig', 'rig.c', dependencies: [cmocka, device]), render_node],
  dependencies: device,
)

unit_tests += {
  'device-address': [files('test_address.c'), [device]],
  'device-discovery': [files('test_discovery.c'), [device_rig]],
  'device-faults': [files('test_faults.c'), [device_rig]],
  'device-memory': [files('test_memory.c'), [device_rig]],
  'device-node': [files('test_node.c'), [device_rig]],
}
