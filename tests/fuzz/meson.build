conversation = declare_dependency(sources: 'conversation.c', dependencies: worker)

# Each target defines LLVMFuzzerTestOneInput. run.py builds them with libFuzzer; every other build
# replays the inputs in findings/NAME as a test.
fuzz_targets = {
  'eu': [lone_thread],
  'job': [conversation],
  'printf': [launch],
  'ring': [conversation],
  'zebin': [cmocka, forge, launch],
}
source_root = '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root())

foreach name, needs : fuzz_targets
  target = {'sources': name + '.c', 'dependencies': needs, 'c_args': source_root}
  if '-fsanitize=fuzzer-no-link' in get_option('c_args')
    executable('fuzz-' + name, kwargs: target, link_args: '-fsanitize=fuzzer')
  else
    replay = executable('replay-' + name, 'replay.c', kwargs: target)
    findings = meson.current_source_dir() / 'findings' / name
    test('findings-' + name, replay, args: findings, timeout: 300)
  endif
endforeach
