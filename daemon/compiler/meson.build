# SPDX-License-Identifier: MIT
compiler_needs = [proto, core, sandbox, libxxhash]

compiler = declare_dependency(
  link_with: static_library(
    'compiler',
    files(
      'caller.c',
      'constants.c',
      'job.c',
      'main.c',
      'ocloc.c',
      'request.c',
      'routines.c',
      'survey.c',
      'temporary.c',
      'trap.c',
    ),
    c_args: '-DZEBIND_LIBEXECDIR="@0@"'.format(get_option('libexecdir')),
    dependencies: compiler_needs,
  ),
  dependencies: compiler_needs,
)
