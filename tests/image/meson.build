unit_tests += {'image-messages': [files('test_messages.c', 'rig.c'), soft]}
