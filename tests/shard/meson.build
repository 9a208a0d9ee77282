test('view', executable('view_test', 'view_test.c', dependencies: [suite, world]), suite: 'unit')
benchmark('one world', executable('world_benchmark', 'benchmark.c', dependencies: [harness, world, libm]), timeout: 600)
