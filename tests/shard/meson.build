rig = declare_dependency(link_with: static_library('rig', 'rig.c', dependencies: world), dependencies: world)

test('view', executable('view_test', 'view_test.c', dependencies: [suite, world]), suite: 'unit')
benchmark('one world', executable('world_benchmark', 'benchmark.c', dependencies: [harness, rig, libm]), timeout: 600)
