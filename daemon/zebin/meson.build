zebin = declare_dependency(dependencies: [hw, libelf, libyaml])
