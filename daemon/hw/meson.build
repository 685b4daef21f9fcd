hw = declare_dependency(
  link_with: static_library(
    'hw',
    files('encoding.c', 'format.c', 'generation.c', 'layout.c', 'product.c', 'state.c', 'surface.c'),
    dependencies: base,
  ),
  dependencies: base,
)
