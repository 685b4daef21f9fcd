# SPDX-License-Identifier: MIT
render_node = shared_library(
  'render-node',
  files(
    'drm.c',
    'dump.c',
    'fence.c',
    'filesystem.c',
    'handles.c',
    'i915.c',
    'i915_context.c',
    'i915_query.c',
    'ioctl.c',
    'memory.c',
    'meter.c',
    'queue.c',
    'settings.c',
    'space.c',
    'walk.c',
    'xe.c',
    'xe_query.c',
  ),
  # glibc declares paths never to be null, and Intel's driver passes one that is.
  c_args: cc.get_supported_arguments('-fno-delete-null-pointer-checks'),
  dependencies: [base, soft, threads, libdrm.partial_dependency(compile_args: true)],
)
