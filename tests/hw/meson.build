foreach name : ['encoding', 'layout', 'product', 'surface']
  unit_tests += {'hw-' + name: [files('test_' + name + '.c'), hw]}
endforeach
