planner = declare_dependency(
  link_with: static_library('planner', 'planner.c', dependencies: [cmocka, forge, launch]),
  dependencies: [forge, launch],
)

foreach name : ['arguments', 'groups', 'memory', 'printf']
  unit_tests += {'launch-' + name: [files('test_@0@.c'.format(name)), planner]}
endforeach
