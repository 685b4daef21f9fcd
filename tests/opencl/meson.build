# SPDX-License-Identifier: MIT
foreach name : ['buffers', 'events', 'failures', 'guest', 'images', 'programs', 'shared_memory']
  executable(
    'test-opencl-' + name,
    ['rig.c', 'test_@0@.c'.format(name)],
    dependencies: [cmocka, opencl_loader, threads],
  )
endforeach

# The suite builds its own. This one is for the compiler's warnings, and for clang-tidy.
shared_module('witness', 'programs/witness.c', dependencies: opencl_headers)
