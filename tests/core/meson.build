unit_tests += {'core-queue': [files('test_queue.c'), [core]]}
