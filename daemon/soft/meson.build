soft_sources = files(
  'group.c',
  'pipeline.c',
  'place.c',
  'pool.c',
  'registers.c',
  'residents.c',
  'save_area.c',
  'signals.c',
  'space.c',
  'streamer.c',
  'walker.c',
)
soft_libraries = []
subdir('isa')
subdir('eu')
subdir('message')
subdir('image')
subdir('router')
subdir('check')
subdir('convoy')

soft = declare_dependency(
  link_with: static_library(
    'soft',
    soft_sources,
    link_whole: soft_libraries,
    dependencies: [hw, isa, threads],
  ),
  dependencies: [hw, isa, threads],
)
