subdir('hw')
subdir('zebin')
subdir('launch')
subdir('batch')
subdir('soft')
subdir('device')
subdir('core')
subdir('sandbox')
subdir('compiler')
subdir('worker')
subdir('supervisor')

zebind = executable(
  'zebind',
  files('main.c', 'worker/main.c'),
  dependencies: [supervisor, worker, compiler, sandbox],
  # A spare then has no symbols left to resolve when its client comes.
  link_args: '-Wl,-z,relro,-z,now',
  install: true,
)

# No sanitizer can start where this runs.
executable(
  'zebind-igc',
  'compiler/igc.c',
  include_directories: includes,
  override_options: ['b_sanitize=none'],
  install: true,
  install_dir: get_option('libexecdir'),
)
