# The client is timed from its start, so it links no more than it needs.
executable('overhead-zebind', 'zebind.c', '../../proto/base64.c', include_directories: includes)

opencl = dependency('OpenCL', required: false)
if opencl.found()
  executable('overhead-intel', 'intel.c', include_directories: includes, dependencies: opencl)
endif
