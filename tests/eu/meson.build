eu_rig = declare_dependency(
  link_with: static_library('eu-rig', 'rig.c', dependencies: soft),
  dependencies: soft,
)
executable('run-thread', 'run_thread.c', dependencies: eu_rig)

unit_tests += {
  'eu-code': [files('test_code.c'), [eu_rig]],
  'eu-paths': [files('test_paths.c'), [soft]],
}
