worker_dependencies = [proto, batch, device, libuv]

worker = declare_dependency(
  link_with: static_library(
    'worker',
    files(
      'buffer.c',
      'buffer_methods.c',
      'call.c',
      'connection.c',
      'executor.c',
      'explain.c',
      'files.c',
      'memory.c',
      'module.c',
      'plan.c',
      'prepared.c',
      'queue.c',
      'recording.c',
      'registry.c',
      'reply.c',
      'request.c',
      'run.c',
      'schema.c',
      'session.c',
      'session_methods.c',
      'tenant.c',
    ),
    dependencies: worker_dependencies,
  ),
  dependencies: worker_dependencies,
)
