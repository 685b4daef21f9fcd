launch = declare_dependency(
  link_with: static_library(
    'launch',
    files(
      'arguments.c',
      'conversion.c',
      'group_size.c',
      'groups.c',
      'hints.c',
      'implicit.c',
      'launch.c',
      'local_ids.c',
      'occupancy.c',
      'payload.c',
      'printf.c',
      'records.c',
    ),
    dependencies: zebin,
  ),
  dependencies: zebin,
)
