device = declare_dependency(dependencies: [soft, libdrm, libuv])
