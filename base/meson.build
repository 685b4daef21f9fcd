base = declare_dependency(
  link_with: static_library(
    'base',
    files(
      'alloc.c',
      'arena.c',
      'duration.c',
      'error.c',
      'half.c',
      'log.c',
      'standard_fds.c',
      'text.c',
    ),
    include_directories: includes,
    dependencies: libm,
  ),
  include_directories: includes,
  dependencies: libm,
)

yaml_tree = declare_dependency(
  link_with: static_library('yaml-tree', files('yaml_tree.c'), dependencies: [base, libyaml]),
  dependencies: [base, libyaml],
)
