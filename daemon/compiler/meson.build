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
      'survey.c',
      'temporary.c',
      'trap.c',
    ),
    dependencies: compiler_needs,
  ),
  dependencies: compiler_needs,
)
