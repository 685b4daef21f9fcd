worker_dependencies = [proto, batch, device, libuv]

# copier.c embeds this.
builtin_kernels = custom_target(
  input: 'builtin/kernels.ar.xz',
  output: 'kernels.ar',
  command: [find_program('xz'), '--decompress', '--stdout', '@INPUT@'],
  capture: true,
)

worker = declare_dependency(
  link_with: static_library(
    'worker',
    files(
      'buffer.c',
      'buffer_methods.c',
      'call.c',
      'connection.c',
      'copier.c',
      'dump.c',
      'executor.c',
      'explain.c',
      'files.c',
      'memory.c',
      'mirror.c',
      'module.c',
      'plan.c',
      'prepared.c',
      'queue.c',
      'reading.c',
      'recording.c',
      'registry.c',
      'reply.c',
      'request.c',
      'run.c',
      'schema.c',
      'session.c',
      'session_methods.c',
      'storage.c',
      'tenant.c',
      'transfer.c',
    ),
    builtin_kernels,
    dependencies: worker_dependencies,
  ),
  dependencies: worker_dependencies,
)
