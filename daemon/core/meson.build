# builtin.c embeds this.
builtin_kernels = custom_target(
  input: 'builtin/kernels.ar.xz',
  output: 'kernels.ar',
  command: [find_program('xz'), '--decompress', '--stdout', '@INPUT@'],
  capture: true,
)

core_dependencies = [control, batch, device, libuv]

core = declare_dependency(
  link_with: static_library(
    'core',
    files(
      'allowance.c',
      'builtin.c',
      'context.c',
      'diagnosis.c',
      'feeder.c',
      'findings.c',
      'list.c',
      'memory.c',
      'module.c',
      'portion.c',
      'profile.c',
      'queue.c',
      'recording.c',
      'report.c',
      'save_area.c',
      'share.c',
      'storage.c',
      'tenant.c',
      'terms.c',
      'view.c',
      'watch.c',
    ),
    builtin_kernels,
    dependencies: core_dependencies,
  ),
  dependencies: core_dependencies,
)
