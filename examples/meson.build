executable('square', 'square/square.c', dependencies: libzebind)
executable('solver', 'solver/solver.c', dependencies: libzebind)

foreach example : ['debugging', 'matmul', 'photo', 'pyopencl', 'python', 'solver', 'square']
  install_subdir(example, install_dir: get_option('datadir') / 'doc/zebind/examples')
endforeach
