convoy_sources = files(
  'address.c',
  'algebra.c',
  'arithmetic.c',
  'carried.c',
  'convoy.c',
  'emit.c',
  'flow.c',
  'fuse.c',
  'graph.c',
  'kernel.c',
  'lanes.c',
  'library.c',
  'lift.c',
  'masks.c',
  'memory.c',
  'messages.c',
  'plan.c',
  'product.c',
  'registers.c',
  'schedule.c',
  'slice.c',
  'steps.c',
)
soft_libraries += static_library('convoy', convoy_sources, c_args: eu_flags, dependencies: hw)

foreach name, flags : eu_vector_builds
  soft_libraries += static_library(
    'convoy-vector-' + name,
    'vector_access.c',
    'vector_steps.c',
    c_args: [eu_vector_flags, flags],
    dependencies: hw,
  )
endforeach
