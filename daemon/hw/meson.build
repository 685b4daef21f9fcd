hw = declare_dependency(
  link_with: static_library(
    'hw',
    files('encoding.c', 'format.c', 'generation.c', 'product.c', 'surface.c'),
    dependencies: base,
  ),
  dependencies: base,
)
