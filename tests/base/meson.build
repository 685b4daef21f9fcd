unit_tests += {
  'base': [files('test_base.c'), []],
  'yaml-tree': [files('test_yaml_tree.c'), [yaml_tree]],
}
