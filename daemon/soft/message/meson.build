soft_sources += files(
  'atomic.c',
  'block.c',
  'block_2d.c',
  'dwords.c',
  'gateway.c',
  'legacy.c',
  'lsc.c',
  'message.c',
  'scatter.c',
  'surface.c',
  'transfer.c',
  'window.c',
)
