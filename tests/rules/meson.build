hero = declare_dependency(link_with: static_library('hero', 'hero.c', dependencies: harness),
  dependencies: [harness, dependency('zlib')])

foreach name : ['api', 'demo', 'play', 'script', 'stakes', 'value']
  test(name, executable(name + '_test', name + '_test.c', dependencies: hero), suite: 'cluster', timeout: 600,
    priority: name == 'demo' ? 1 : 0)
endforeach

benchmark('rules', executable('rules_benchmark', 'benchmark.c', dependencies: [shard_rig]), timeout: 600)
