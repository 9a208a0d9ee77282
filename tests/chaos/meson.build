audit = declare_dependency(
  link_with: static_library('audit', 'audit.c', '../../deploy/bots/belongings.c', dependencies: common),
  dependencies: common)
crowd = declare_dependency(
  link_with: static_library('crowd', 'crowd.c', dependencies: [audit, harness]),
  dependencies: [audit, harness])

test('chaos', executable('chaos', 'chaos.c', 'faults.c', dependencies: crowd), suite: 'chaos', timeout: 600)
test('play while scaling', executable('scaling_test', 'scaling_test.c', dependencies: crowd), suite: 'chaos', timeout: 600)
foreach name : ['crashes', 'outages', 'play', 'stored_data']
  test(name, executable(name + '_test', name + '_test.c', dependencies: crowd), suite: 'chaos', timeout: 600)
endforeach
benchmark('recovery', executable('recovery_benchmark', 'benchmark.c', dependencies: crowd),
  env: {'CK_TIMEOUT_MULTIPLIER': '0'}, timeout: 1200)
