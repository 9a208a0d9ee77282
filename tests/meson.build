check = dependency('check')
suite = declare_dependency(
  link_with: static_library('suite', 'support/suite.c', include_directories: root, dependencies: check),
  compile_args: plain_link, link_args: plain_link, dependencies: [check, common])

subdir('support')
subdir('map')
subdir('unit')
subdir('cluster')
subdir('admin')
subdir('bench')
subdir('deploy')
subdir('settings')
subdir('shard')
subdir('rules')
subdir('chaos')
subdir('races')
if get_option('pages')
  subdir('browser')
endif
subdir('fuzz')
