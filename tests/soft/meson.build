unit_tests += {
  'soft-space': [files('test_space.c'), soft],
  'soft-streamer': [files('test_streamer.c', 'batch.c'), soft],
  'soft-walker': [files('test_walker.c', 'batch.c'), soft],
  'soft-preemption': [files('test_preemption.c', 'batch.c'), soft],
  'soft-save-area': [files('test_save_area.c', 'batch.c'), soft],
  'soft-transfers': [files('test_transfers.c', 'sender.c'), soft],
  'soft-blocks': [files('test_blocks.c', 'sender.c'), soft],
  'soft-synchronisation': [files('test_synchronisation.c', 'sender.c'), soft],
}
