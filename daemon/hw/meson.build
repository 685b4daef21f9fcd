hw = declare_dependency(
  link_with: static_library(
    'hw',
    files(
      'encoding.c',
      'format.c',
      'generation.c',
      'layout.c',
      'product.c',
      'product_set.c',
      'state.c',
      'surface.c',
      'tiling.c',
    ),
    dependencies: base,
  ),
  dependencies: base,
)
