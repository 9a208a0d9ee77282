# The real cores in one thread, with harm done between any two steps: see race.h.
cast = declare_dependency(
  link_with: static_library('cast', 'cast.c', 'cast_gateway.c', dependencies: [gateway, login, world]),
  dependencies: [gateway, login, world])
races = static_library('races', 'puppet.c', 'race.c', 'stage.c', dependencies: [cast, audit, harness])

foreach name : ['placement', 'value']
  test(name + ' races',
    executable(name + '_test', name + '_test.c', link_with: races, dependencies: [cast, audit, harness]),
    suite: 'races', timeout: 600)
endforeach
