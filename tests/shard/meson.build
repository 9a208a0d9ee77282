test('view', executable('view_test', 'view_test.c', dependencies: [suite, world]), suite: 'unit')
