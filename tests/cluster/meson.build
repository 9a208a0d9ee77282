# NAME_test.c runs on the real servers and a real Redis (tests/support/cluster.h).
cluster_tests = [
  'accounts',
  'backup',
  'admission',
  'bots',
  'guards',
  'client',
  'client_example',
  'client_tls',
  'commands',
  'frames',
  'machines',
  'package',
  'placement',
  'scaling',
  'sessions',
  'social',
  'up',
  'walking',
  'web',
]
foreach name : cluster_tests
  test(name, executable(name + '_test', name + '_test.c', dependencies: harness), suite: 'cluster', timeout: 600)
endforeach
test('identity', executable('identity_test', 'identity_test.c', dependencies: [harness, dependency('libjwt')]),
  suite: 'cluster', timeout: 600)
