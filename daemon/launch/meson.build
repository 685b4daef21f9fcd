launch = declare_dependency(dependencies: [zebin])
