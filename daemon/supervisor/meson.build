supervisor = declare_dependency(dependencies: [proto, libuv, libyaml, libsystemd])
