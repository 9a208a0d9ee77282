map_testing = declare_dependency(
  link_with: static_library('map_testing', 'fixture.c', 'reference.c', dependencies: [maps, suite]),
  dependencies: [maps, suite])

foreach name : ['limits', 'objects', 'path', 'walls']
  test('map ' + name, executable('map_@0@_test'.format(name), name + '_test.c', dependencies: map_testing),
    suite: 'unit', timeout: 300)
endforeach

test('public maps', executable('public_maps_test', 'public_test.c', dependencies: map_testing,
  c_args: '-DPUBLIC_MAPS="@0@"'.format(meson.project_source_root() / '../shared/maps')), suite: 'unit')

benchmark('maps', executable('map_benchmark', 'benchmark.c', dependencies: map_testing), timeout: 300)
