supervisor_needs = [proto, hw, yaml_tree, libuv, libsystemd]

supervisor = declare_dependency(
  link_with: static_library(
    'supervisor',
    files(
      'admin.c',
      'child.c',
      'client.c',
      'compilers.c',
      'config.c',
      'discard.c',
      'ledger.c',
      'listener.c',
      'peer.c',
      'pool.c',
      'process.c',
      'refusal.c',
      'scheduler.c',
      'setting.c',
      'status.c',
      'stderr_log.c',
      'supervisor.c',
      'systemd.c',
      'turns.c',
    ),
    dependencies: supervisor_needs,
  ),
  dependencies: supervisor_needs,
)
