executable('disassemble', 'disassemble.c', dependencies: soft)
unit_tests += {'decode': [files('test_decode.c'), soft]}
