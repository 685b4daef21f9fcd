soft_sources += files(
  'block.c',
  'filter.c',
  'payload.c',
  'pixel.c',
  'sampler.c',
  'surface.c',
  'tiling.c',
  'typed.c',
)
