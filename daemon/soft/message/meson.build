soft_sources += files(
  'atomic.c',
  'block.c',
  'block_2d.c',
  'footprint.c',
  'gateway.c',
  'scatter.c',
  'surface.c',
  'transfer.c',
  'window.c',
)
