forge = declare_dependency(
  link_with: static_library('forge', 'forge.c', dependencies: [cmocka, zebin]),
  dependencies: zebin,
)

foreach name : ['archive', 'link', 'manual', 'metadata']
  unit_tests += {'zebin-' + name: [files('test_@0@.c'.format(name)), forge]}
endforeach
