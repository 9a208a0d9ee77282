# NAME_test.ts runs in Node's test runner. `run_typescript` does that for any file.
run_typescript = find_program('run')
foreach name : ['console', 'library', 'package', 'lobby', 'game', 'tricks']
  test('typescript-' + name, run_typescript, args: [meson.project_build_root(), files(name + '_test.ts')],
    depends: [gatehold, servers, built_pages], suite: 'browser', timeout: 600)
endforeach
