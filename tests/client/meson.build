# With lazy binding, the dynamic linker can tell test_library.py which functions were called.
foreach name : ['connection', 'host', 'jobs', 'queue']
  executable(
    'test-library-' + name,
    files('library/rig.c', 'library/test_@0@.c'.format(name)),
    dependencies: [cmocka, libzebind, jansson],
    link_args: '-Wl,-z,lazy',
  )
endforeach

executable('drive-model', 'library/drive_model.c', dependencies: [libzebind, proto])
