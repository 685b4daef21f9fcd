unit_tests += {'ledger': [files('test_ledger.c'), [supervisor]]}
unit_tests += {'turns': [files('test_turns.c'), [supervisor]]}

shared_module('probe', 'probe.c', dependencies: threads, include_directories: includes)
executable(
  'soak-client',
  'soak_client.c',
  dependencies: [libzebind, opencl_loader],
  include_directories: includes,
)
