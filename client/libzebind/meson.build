libzebind_sources = files(
  'buffers.c',
  'bytes.c',
  'cache.c',
  'compiler.c',
  'compiler_job.c',
  'connection.c',
  'context.c',
  'context_buffer.c',
  'context_module.c',
  'descriptor.c',
  'devices.c',
  'failure.c',
  'finding.c',
  'handle.c',
  'image.c',
  'includes.c',
  'job.c',
  'json.c',
  'message.c',
  'pipeline.c',
  'programs.c',
  'queue.c',
  'raw.c',
  'ring.c',
  'run.c',
  'staging.c',
  'task.c',
  'task_json.c',
  'task_record.c',
  'transport.c',
  'waiting_call.c',
)

# xxHash is compiled in, so that a container needs no library for it.
xxhash_inline = declare_dependency(
  dependencies: libxxhash.partial_dependency(compile_args: true),
  compile_args: '-DXXH_INLINE_ALL',
)
libzebind_needs = [proto, threads, xxhash_inline]

# zebinctl links this statically, so that it runs from any prefix.
libzebind_objects = static_library(
  'zebind-objects',
  libzebind_sources,
  include_directories: client_includes,
  dependencies: libzebind_needs,
)
libzebind_static = declare_dependency(link_with: libzebind_objects, dependencies: libzebind_needs)

libzebind_shared = shared_library(
  'zebind',
  link_whole: libzebind_objects,
  dependencies: proto.partial_dependency(links: true, link_args: true),
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'libzebind.sym',
  link_depends: 'libzebind.sym',
  version: '1.0.0',
  install: true,
)
libzebind = declare_dependency(
  link_with: libzebind_shared,
  include_directories: include_directories('.'),
)

install_headers('zebind.h', 'zebind-compiler.h', 'zebind-context.h')
import('pkgconfig').generate(
  name: 'zebind',
  description: 'Run compute kernels on Intel GPUs, through the zebind daemon',
  libraries: ['-L${libdir}', '-lzebind'],
)
