zebin_dependencies = [hw, libdw, libelf, yaml_tree]
zebin = declare_dependency(
  link_with: static_library(
    'zebin',
    files(
      'archive.c',
      'arguments.c',
      'debug_copy.c',
      'decoder.c',
      'format.c',
      'kernel.c',
      'layout.c',
      'metadata.c',
      'object.c',
      'payload.c',
      'program.c',
      'refusal.c',
      'schema.c',
      'slots.c',
      'source.c',
      'spirv.c',
      'target.c',
      'types.c',
    ),
    dependencies: zebin_dependencies,
  ),
  dependencies: zebin_dependencies,
)
