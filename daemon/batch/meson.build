batch = declare_dependency(
  link_with: static_library(
    'batch',
    files(
      'batch.c',
      'compute_walker.c',
      'decode_fields.c',
      'decode_payload.c',
      'explain.c',
      'gpgpu_walker.c',
      'mode.c',
      'pipeline.c',
      'states.c',
    ),
    dependencies: launch,
  ),
  dependencies: launch,
)
