unit_tests += {'base': [files('test_base.c'), []]}
