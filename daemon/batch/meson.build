batch = declare_dependency(dependencies: [launch])
