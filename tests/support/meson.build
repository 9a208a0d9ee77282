test_paths = ['-DBUILD_DIR="@0@"'.format(meson.project_build_root()), '-DSOURCE_DIR="@0@"'.format(meson.project_source_root())]

# For tests on real processes: see cluster.h.
harness = declare_dependency(
  link_with: static_library('harness',
    'child.c',
    'cluster.c',
    'commands.c',
    'game.c',
    'outsider.c',
    'player.c',
    'raw.c',
    'scratch.c',
    'tap.c',
    'up.c',
    c_args: test_paths, dependencies: [suite, client]),
  compile_args: test_paths, dependencies: [suite, client])
