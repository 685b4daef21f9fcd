# Each client is timed from its start, so it links no more than it needs.
executable('overhead-json', 'json.c', '../../proto/base64.c', include_directories: includes)
executable('overhead-library', 'library.c', include_directories: includes, dependencies: libzebind)

executable('overhead-intel', 'intel.c', include_directories: includes, dependencies: opencl_loader)
