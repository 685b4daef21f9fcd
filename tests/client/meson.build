executable('test-library', 'library.c', dependencies: [cmocka, libzebind])
