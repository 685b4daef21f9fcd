soft_sources = []
subdir('isa')
subdir('eu')
subdir('message')
subdir('image')

soft = declare_dependency(dependencies: [hw, threads])
