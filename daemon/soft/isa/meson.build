soft_sources += files(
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
  'operand.c',
  'reader.c',
)
