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

executable(
  'ioctl-probes',
  files(
    'probes/drm.c',
    'probes/i915_contexts.c',
    'probes/i915_execbuffer.c',
    'probes/i915_objects.c',
    'probes/i915_queries.c',
    'probes/main.c',
    'probes/xe_binds.c',
    'probes/xe_objects.c',
    'probes/xe_queues.c',
  ),
  dependencies: [base, libdrm.partial_dependency(compile_args: true)],
)
