# The text of each interface, as DESCRIPTION_IO_ZEBIND and so on, in "proto/descriptions.h".
descriptions = configuration_data()
foreach name : ['io.zebind', 'io.zebind.admin', 'io.zebind.compiler', 'org.varlink.service']
  text = import('fs').read(name + '.varlink')
  descriptions.set_quoted('DESCRIPTION_' + name.underscorify().to_upper(), text.replace('\n', '\\n'))
endforeach
configure_file(output: 'descriptions.h', configuration: descriptions)

control = declare_dependency(
  link_with: static_library('control', 'control.c', 'event.c', dependencies: base),
  dependencies: base,
)

proto_sources = files(
  'base64.c',
  'build_log.c',
  'ring.c',
  'schema.c',
  'stream.c',
  'varlink.c',
  'writer.c',
)
proto = declare_dependency(
  link_with: static_library(
    'proto',
    proto_sources,
    dependencies: [base, jansson],
  ),
  dependencies: [base, control, jansson],
)

install_data(
  'io.zebind.varlink',
  'io.zebind.admin.varlink',
  'io.zebind.compiler.varlink',
  install_dir: get_option('datadir') / 'zebind',
)
