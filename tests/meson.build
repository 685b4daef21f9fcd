# Each folder adds its cmocka programs to `unit_tests`, as name: [sources, dependencies].
# pytest finds the tests that drive whole programs.
cmocka = declare_dependency(
  dependencies: [libcmocka, base],
  include_directories: include_directories('.'),
)
unit_tests = {}

subdir('base')
subdir('proto')
subdir('hw')
subdir('zebin')
subdir('launch')
subdir('batch')
subdir('isa')
subdir('eu')
subdir('soft')
subdir('image')
subdir('device')
subdir('compiler')
subdir('core')
subdir('worker')
subdir('supervisor')
subdir('client')
subdir('opencl')
subdir('fuzz')

foreach name, parts : unit_tests
  program = executable('test-' + name, parts[0], dependencies: [cmocka, parts[1]])
  test(name, program, workdir: meson.project_source_root(), timeout: 300)
endforeach
