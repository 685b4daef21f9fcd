# SPDX-License-Identifier: MIT
# No sanitizer can start where this runs.
executable('rogue-ocloc', 'rogue_ocloc.c', include_directories: include_directories('../..'), override_options: ['b_sanitize=none'])
