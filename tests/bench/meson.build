# Run by tests/bench/run.
floor = executable('floor', 'floor.c', dependencies: [common, dependency('liburing')])
rig = declare_dependency(
  link_with: static_library('rig', 'rig.c', dependencies: [harness, cli]),
  dependencies: [harness, cli])
foreach name : ['workloads', 'play', 'sessions', 'rules', 'hostile']
  benchmark(name, executable(name + '_benchmark', name + '.c', dependencies: rig),
    env: {'CK_TIMEOUT_MULTIPLIER': '100'}, depends: floor, timeout: 0)
endforeach
benchmark('uid', executable('uid_benchmark', 'uid.c', dependencies: common), timeout: 0)
