# Arithmetic follows the rounding mode that a kernel sets, and is fused only where it says so.
eu_flags = ['-frounding-math', '-ffp-contract=off']

eu_sources = files(
  'accumulator.c',
  'branch.c',
  'chain.c',
  'code.c',
  'dpas.c',
  'flags.c',
  'floating.c',
  'general.c',
  'integer.c',
  'lanewise.c',
  'lower.c',
  'lower_float.c',
  'lower_integer.c',
  'lower_macro.c',
  'lower_transfer.c',
  'macro.c',
  'modes.c',
  'nibble.c',
  'number.c',
  'op.c',
  'operand.c',
  'packed.c',
  'path.c',
  'send.c',
  'thread.c',
  'translate.c',
  'value.c',
)
soft_libraries += static_library('eu', eu_sources, c_args: eu_flags, dependencies: hw)

# The vector handlers are compiled for any host, and again for each that has better instructions.
# Full debug information for so much inlined code would take longer than the code does.
eu_vector_flags = [eu_flags, '-Wno-psabi', '-g1']
if get_option('b_sanitize').contains('address')
  # It would keep each inlined function's vectors in memory, and more than double the time to build.
  eu_vector_flags += '-fno-sanitize-address-use-after-scope'
endif
eu_vector_builds = {'portable': []}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mfma', '-mf16c', '-mbmi', '-mbmi2']
  avx512 = ['-mavx512f', '-mavx512vl', '-mavx512bw', '-mavx512dq', '-mavx512cd']
  eu_vector_builds += {'avx2': avx2, 'avx512': avx2 + avx512}
endif
foreach name, flags : eu_vector_builds
  soft_libraries += static_library(
    'eu-vector-' + name,
    'vector.c',
    'vector_dpas.c',
    'vector_macro.c',
    'vector_transfer.c',
    c_args: [eu_vector_flags, flags],
    dependencies: hw,
  )
endforeach
