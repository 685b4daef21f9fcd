executable('disassemble', 'disassemble.c', soft_isa_sources, dependencies: base)
unit_tests += {'decode': [[files('test_decode.c'), soft_isa_sources], []]}
