worker = declare_dependency(dependencies: [proto, batch, device, libuv, libseccomp])
