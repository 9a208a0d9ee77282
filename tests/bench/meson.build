# Run by `meson test -C build --benchmark --verbose`.
floor = executable('floor', 'floor.c', dependencies: [common, dependency('liburing')])
benchmark('workloads', executable('workloads_benchmark', 'workloads.c', dependencies: [harness, libm]),
  env: {'CK_TIMEOUT_MULTIPLIER': '100'}, depends: floor, timeout: 0)
benchmark('uid', executable('uid_benchmark', 'uid.c', dependencies: common), timeout: 0)
benchmark('hostile', executable('hostile_benchmark', 'hostile.c', dependencies: harness),
  env: {'CK_TIMEOUT_MULTIPLIER': '100'}, timeout: 0)
