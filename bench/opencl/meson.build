# SPDX-License-Identifier: MIT
executable('bench-opencl', 'opencl.c', include_directories: includes, dependencies: opencl_loader)
