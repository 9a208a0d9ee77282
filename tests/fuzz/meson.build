# NAME.c is a libFuzzer harness, and corpus/NAME holds its seeds. An ordinary build replays the seeds as a test. To fuzz:
#
#   CC=clang meson setup build-fuzz -Dfuzz=true -Db_sanitize=address,undefined -Db_lundef=false
#   ninja -C build-fuzz tests/fuzz/fuzz_map && mkdir -p build-fuzz/found
#   UBSAN_OPTIONS=halt_on_error=1 build-fuzz/tests/fuzz/fuzz_map -max_total_time=600 build-fuzz/found tests/fuzz/corpus/map

# Each harness, with what it depends on.
harnesses = {
  'character': [shard_rig, declare_dependency(compile_args: test_paths)],
  'cluster': [cast, declare_dependency(compile_args: test_paths)],
  'map': [maps],
  'proxy_header': [gateway],
  'requests': [shard_rig, client, declare_dependency(compile_args: test_paths)],
  'session': [gateway],
  'settings': [common],
}

foreach name, needs : harnesses
  if get_option('fuzz')
    executable('fuzz_' + name, name + '.c', dependencies: needs, link_args: '-fsanitize=fuzzer')
  else
    test(name + ' fuzz seeds',
      executable('replay_' + name, name + '.c', 'replay.c', dependencies: [needs, common]),
      args: meson.current_source_dir() / 'corpus' / name, suite: 'unit')
  endif
endforeach
