unit_tests += {'ledger': [files('test_ledger.c'), [supervisor]]}

shared_module('probe', 'probe.c', dependencies: threads, include_directories: includes)
