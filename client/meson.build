client_includes = include_directories('.')

subdir('libzebind')
subdir('opencl')

# selftest.c embeds this.
selftest_kernels = custom_target(
  input: 'zebinctl/selftest/kernels.ar.xz',
  output: 'kernels.ar',
  command: [find_program('xz'), '--decompress', '--stdout', '@INPUT@'],
  capture: true,
)

# Only __cxa_demangle() is taken from this, and that is plain C.
demangler = declare_dependency(link_args: '-lsupc++')

zebinctl = executable(
  'zebinctl',
  files(
    'zebinctl/command_line.c',
    'zebinctl/commands/compile.c',
    'zebinctl/commands/devices.c',
    'zebinctl/commands/exec.c',
    'zebinctl/commands/explain.c',
    'zebinctl/commands/inspect.c',
    'zebinctl/commands/kill.c',
    'zebinctl/commands/run.c',
    'zebinctl/commands/status.c',
    'zebinctl/compile.c',
    'zebinctl/data/element.c',
    'zebinctl/data/file.c',
    'zebinctl/data/npy.c',
    'zebinctl/data/output.c',
    'zebinctl/data/picture.c',
    'zebinctl/data/raw.c',
    'zebinctl/installation.c',
    'zebinctl/disassembly.c',
    'zebinctl/interrupt.c',
    'zebinctl/job/argument.c',
    'zebinctl/job/buffer.c',
    'zebinctl/job/comparison.c',
    'zebinctl/job/contents.c',
    'zebinctl/job/document.c',
    'zebinctl/job/execute.c',
    'zebinctl/job/findings.c',
    'zebinctl/job/geometry.c',
    'zebinctl/job/image.c',
    'zebinctl/job/job.c',
    'zebinctl/job/kernel.c',
    'zebinctl/job/number.c',
    'zebinctl/job/load.c',
    'zebinctl/job/one_line.c',
    'zebinctl/job/profile.c',
    'zebinctl/job/program.c',
    'zebinctl/job/results.c',
    'zebinctl/job/transfer.c',
    'zebinctl/main.c',
    'zebinctl/options.c',
    'zebinctl/own_ocloc.c',
    'zebinctl/private_daemon.c',
    'zebinctl/process_arena.c',
    'zebinctl/prometheus.c',
    'zebinctl/report.c',
    'zebinctl/selftest/selftest.c',
    'zebinctl/session.c',
    'zebinctl/source_text.c',
    'zebinctl/table.c',
    'zebinctl/temporary.c',
  ),
  selftest_kernels,
  c_args: '-DZEBIND_LIBDIR="@0@"'.format('..' / get_option('libdir')),
  include_directories: client_includes,
  dependencies: [libzebind_static, zebin, isa, yaml_tree, libpng, demangler],
  install: true,
)

install_data(
  'zebinctl.bash',
  rename: 'zebinctl',
  install_dir: get_option('datadir') / 'bash-completion/completions',
)
