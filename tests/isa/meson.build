executable('disassemble', 'disassemble.c', soft_isa_sources, dependencies: base)
