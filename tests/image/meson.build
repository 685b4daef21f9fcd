unit_tests += {'image-messages': [files('test_messages.c', 'sender.c'), soft]}
