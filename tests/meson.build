check = dependency('check')
suite = declare_dependency(
  link_with: static_library('suite', 'support/suite.c', include_directories: root, dependencies: check),
  dependencies: [check, common])

subdir('map')
subdir('fuzz')
