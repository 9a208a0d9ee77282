audit = declare_dependency(
  link_with: static_library('audit', 'audit.c', '../../deploy/bots/belongings.c', dependencies: common),
  dependencies: common)
