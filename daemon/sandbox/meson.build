# SPDX-License-Identifier: MIT
sandbox = declare_dependency(
  link_with: static_library(
    'sandbox',
    files('compiler.c', 'confine.c', 'worker.c'),
    dependencies: [base, libseccomp],
  ),
  dependencies: [base, libseccomp],
)
