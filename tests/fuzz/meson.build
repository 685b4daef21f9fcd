# Each target defines LLVMFuzzerTestOneInput. run.py builds them with libFuzzer; every other build
# replays the inputs in findings/NAME as a test.
fuzz_targets = {
  'eu': [eu_rig],
  'job': [worker],
  'printf': [launch],
  'zebin': [cmocka, forge, launch],
}

foreach name, needs : fuzz_targets
  if not import('fs').exists(name + '.c')
    continue
  endif
  if '-fsanitize=fuzzer-no-link' in get_option('c_args')
    executable('fuzz-' + name, name + '.c', dependencies: needs, link_args: '-fsanitize=fuzzer')
  else
    replay = executable('replay-' + name, name + '.c', 'replay.c', dependencies: needs)
    test('findings-' + name, replay, args: meson.current_source_dir() / 'findings' / name, timeout: 300)
  endif
endforeach
