configure_file(
  input: 'zebind.json.in',
  output: 'zebind.json',
  configuration: {
    'libdir': get_option('prefix') / get_option('libdir'),
    'datadir': get_option('prefix') / get_option('datadir'),
    'jansson_libdir': jansson.get_variable(pkgconfig: 'libdir'),
  },
  install_dir: get_option('sysconfdir') / 'cdi',
)
install_data('container.icd', install_dir: get_option('datadir') / 'zebind')
install_data(
  'Containerfile',
  'daemonset.yaml',
  'pod.yaml',
  install_dir: get_option('datadir') / 'doc/zebind/containers',
)
