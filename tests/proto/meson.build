unit_tests += {
  'proto-text': [files('test_text.c'), [proto]],
  'proto-stream': [files('test_stream.c'), [proto]],
}
