# systemd looks in lib/, whatever the libdir is.
unit_folder = 'lib/systemd/system'

configure_file(
  input: 'zebind.service.in',
  output: 'zebind.service',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: unit_folder,
)
install_data('zebind.socket', 'zebind-admin.socket', 'zebind-tenant@.socket', install_dir: unit_folder)
install_data('zebind.yaml', install_dir: get_option('datadir') / 'doc/zebind')
install_data('zebind.sysusers', rename: 'zebind.conf', install_dir: 'lib/sysusers.d')
