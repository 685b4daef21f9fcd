unit_tests += {'ledger': [files('test_ledger.c'), [supervisor]]}
unit_tests += {'turns': [files('test_turns.c'), [supervisor]]}

shared_module('probe', 'probe.c', dependencies: threads, include_directories: includes)
