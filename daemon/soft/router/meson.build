# SPDX-License-Identifier: MIT
soft_sources += files('general.c', 'legacy.c', 'lsc.c', 'router.c')
