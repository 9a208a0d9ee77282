map_testing = declare_dependency(
  link_with: static_library('map_testing', 'reference.c', dependencies: maps),
  dependencies: maps)

test('public maps', executable('public_maps_test', 'public_test.c', dependencies: [suite, map_testing],
  c_args: '-DPUBLIC_MAPS="@0@"'.format(meson.project_source_root() / '../shared/maps')), suite: 'unit')
