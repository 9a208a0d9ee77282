project('gatehold', 'c', version: '0.1.0', meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized', 'b_pie=true'])

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE', '-DGATEHOLD_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments('-Wshadow', '-Wformat=2', '-Wno-format-nonliteral', '-Wstrict-prototypes', '-Wvla',
    '-Wno-missing-field-initializers', '-Wno-error=deprecated-declarations', '-fstack-protector-strong', '-fstack-clash-protection', '-fcf-protection'),
  language: 'c')
if get_option('optimization') != '0' and get_option('b_sanitize') == 'none'
  add_project_arguments('-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=2', language: 'c')
endif
if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
  add_project_link_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif
# Only the programs are worth the time of link-time optimisation: the tests link the plain half of fat objects.
plain_link = []
if get_option('b_lto') and get_option('tests') and cc.get_id() == 'gcc'
  add_project_arguments('-ffat-lto-objects', language: 'c')
  plain_link = ['-fno-lto']
endif
add_project_link_arguments('-Wl,-z,relro,-z,now', language: 'c')

root = include_directories('.')
jansson = dependency('jansson')
libm = cc.find_library('m')
sodium = dependency('libsodium')
threads = dependency('threads')
uv = dependency('libuv')

subdir('proto')
subdir('common')
subdir('gateway')
subdir('login')
subdir('world')
subdir('deploy')

gatehold = executable('gatehold', 'deploy/cli/main.c', dependencies: cli, install: true)

# Declared here, so that they lie side by side in the build folder, as they do when installed.
servers = [
  executable('gatehold-gateway', 'gateway/main.c', dependencies: gateway, install: true),
  executable('gatehold-login', 'login/main.c', dependencies: login, install: true),
  executable('gatehold-world', 'world/main.c', dependencies: world, install: true),
]

# Each page is built into a folder of its name beside the programs, and installed under share/gatehold.
pages = {
  'browser': 'gateway/browser',
  'console': 'deploy/admin/console',
}
if get_option('pages')
  subdir('proto/ts')
  built_pages = []
  foreach name, source : pages
    built_pages += custom_target(name, output: name, input: typescript, depfile: name + '.d', depend_files: proto_files,
      command: [bundle_page, meson.project_source_root() / source, '@OUTPUT@', '@DEPFILE@'],
      install: true, install_dir: get_option('datadir') / 'gatehold')
  endforeach
endif

subdir('deploy/package')

if get_option('tests')
  subdir('tests')
endif
