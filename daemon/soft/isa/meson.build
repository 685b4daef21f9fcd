# zebinctl disassembles with this too.
isa_sources = files(
  'align16.c',
  'compaction.c',
  'compaction_gen.c',
  'compaction_xe_hpc.c',
  'compaction_xe_lp.c',
  'decode.c',
  'encoding.c',
  'format.c',
  'layout_gen.c',
  'layout_xe.c',
  'layout_xe3p.c',
  'operand.c',
  'reader.c',
)
isa = declare_dependency(link_with: static_library('isa', isa_sources, dependencies: hw))
