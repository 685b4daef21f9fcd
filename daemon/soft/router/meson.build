# SPDX-License-Identifier: MIT
soft_sources += files('legacy.c', 'lsc.c', 'router.c')
