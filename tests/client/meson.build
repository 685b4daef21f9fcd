library_rig = files('library/context_rig.c', 'library/rig.c')

# With lazy binding, the dynamic linker can tell test_library.py which functions were called.
foreach name : ['compiler', 'connection', 'context', 'host', 'jobs', 'queue', 'threads']
  executable(
    'test-library-' + name,
    [library_rig, 'library/test_@0@.c'.format(name)],
    dependencies: [cmocka, libzebind, jansson, threads],
    link_args: '-Wl,-z,lazy',
  )
endforeach

# ThreadSanitizer cannot be mixed with the others.
if get_option('b_sanitize') == 'none'
  executable(
    'test-library-races',
    [library_rig, 'library/test_threads.c', libzebind_sources, proto_sources],
    include_directories: client_includes,
    dependencies: [cmocka, libzebind.partial_dependency(includes: true), libzebind_needs],
    c_args: ['-fsanitize=thread', '-O1'],
    link_args: '-fsanitize=thread',
  )
endif

executable('drive-model', 'library/drive_model.c', dependencies: [libzebind, proto])
