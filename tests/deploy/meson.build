test('balance', executable('balance_test', 'balance_test.c', dependencies: [suite, cli]), suite: 'unit')
