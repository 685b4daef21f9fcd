unit_tests += {'batch': [files('test_batch.c'), batch]}

executable('decode-dump', 'decode_dump.c', dependencies: batch)
