# The admin's commands, port and recipes, on the real servers and a real Redis.
admin_harness = declare_dependency(
  link_with: static_library('admin_harness', 'checks.c', dependencies: harness), dependencies: harness)
foreach name : ['moderation', 'accounts', 'history', 'port', 'monitoring', 'inbox', 'recipes', 'operations']
  test(name, executable(name + '_test', name + '_test.c', dependencies: admin_harness), suite: 'admin', timeout: 600)
endforeach
