soft_sources += files(
  'access.c',
  'barrier.c',
  'checker.c',
  'findings.c',
  'order.c',
  'pixels.c',
  'propagate.c',
  'race.c',
  'taint.c',
  'territory.c',
  'traffic.c',
)
