shard_rig = declare_dependency(link_with: static_library('shard_rig', 'rig.c', dependencies: world), dependencies: [world, harness])

test('view', executable('view_test', 'view_test.c', dependencies: [suite, world]), suite: 'unit')
benchmark('one world', executable('world_benchmark', 'benchmark.c', dependencies: [shard_rig, libm]), timeout: 600)
