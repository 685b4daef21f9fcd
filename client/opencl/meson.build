# SPDX-License-Identifier: MIT
opencl_driver = shared_library(
  'zebind-opencl',
  files(
    'allocation.c',
    'api/absent.c',
    'api/api.c',
    'api/buffer.c',
    'api/context.c',
    'api/device.c',
    'api/dispatch.c',
    'api/event.c',
    'api/image.c',
    'api/image_commands.c',
    'api/kernel.c',
    'api/launch.c',
    'api/memory.c',
    'api/platform.c',
    'api/program.c',
    'api/queue.c',
    'api/sampler.c',
    'api/shared_memory.c',
    'checking.c',
    'commands.c',
    'context.c',
    'device.c',
    'event.c',
    'extensions.c',
    'format.c',
    'heap.c',
    'kernel.c',
    'lane.c',
    'memory.c',
    'object.c',
    'program.c',
    'schedule.c',
    'spirv.c',
    'transfer.c',
  ),
  include_directories: client_includes,
  dependencies: [libzebind_static, opencl_headers, threads],
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'libzebind-opencl.sym',
    # The loader exports the same names.
    '-Wl,-Bsymbolic',
    # Its threads may outlive a dlclose().
    '-Wl,-z,nodelete',
  ],
  link_depends: 'libzebind-opencl.sym',
  version: '1.0.0',
  install: true,
  # A container is given the host's jansson beside it.
  install_rpath: '$ORIGIN',
)

# With no folder in the name, one file serves a host and its containers.
install_data('zebind.icd', install_dir: get_option('sysconfdir') / 'OpenCL/vendors')
