# SPDX-License-Identifier: MIT
executable(
  'pci-gpu',
  files(
    'copy.c',
    'execlists.c',
    'guc.c',
    'main.c',
    'memory.c',
    'registers.c',
    'ring.c',
    'soft.c',
    'vfio_user.c',
  ),
  dependencies: soft,
)
