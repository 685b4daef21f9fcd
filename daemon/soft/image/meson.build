# The loops over lanes are written to be vectorised, which these allow without changing a result.
soft_libraries += static_library(
  'image',
  files(
    'access.c',
    'block.c',
    'filter.c',
    'payload.c',
    'pixel.c',
    'sampler.c',
    'surface.c',
    'typed.c',
  ),
  c_args: ['-ftree-vectorize', '-fno-trapping-math', '-fno-math-errno', '-ffp-contract=off'],
  dependencies: hw,
)
