project(
  'zebind',
  'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DZEBIND_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wvla',
  '-fvisibility=hidden',
  language: 'c',
)

# Includes name their component: "base/error.h", "hw/product.h".
includes = include_directories('.', 'daemon')

jansson = dependency('jansson', version: '>= 2.14')
libdrm = dependency('libdrm')
libdw = dependency('libdw')
libelf = dependency('libelf')
libm = cc.find_library('m')
libpng = dependency('libpng')
libseccomp = dependency('libseccomp')
libsystemd = dependency('libsystemd')
libuv = dependency('libuv', version: '>= 1.44')
libxxhash = dependency('libxxhash', version: '>= 0.8')
libyaml = dependency('yaml-0.1')
opencl_headers = dependency('OpenCL-Headers')
threads = dependency('threads')

subdir('base')
subdir('proto')
subdir('daemon')
subdir('client')
subdir('systemd')
subdir('containers')
subdir('man')
subdir('examples')
libcmocka = dependency('cmocka', required: get_option('tests'))
opencl_loader = dependency('OpenCL', required: get_option('tests'))
if libcmocka.found() and opencl_loader.found()
  subdir('tools/render-node')
  subdir('tests')
  subdir('bench/opencl')
  subdir('bench/overhead')
  subdir('tools/pci-gpu')
endif
