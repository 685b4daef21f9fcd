lone_thread = declare_dependency(
  link_with: static_library('lone-thread', 'lone_thread.c', dependencies: soft),
  dependencies: soft,
)
executable('run-thread', 'run_thread.c', dependencies: lone_thread)

unit_tests += {
  'eu-code': [files('test_code.c'), [lone_thread]],
  'eu-paths': [files('test_paths.c', 'random_code.c'), [soft]],
  'eu-convoys': [files('test_convoys.c', 'random_kernel.c', 'random_code.c'), [soft]],
}
