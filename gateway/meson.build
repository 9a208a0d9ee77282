gateway_dependencies = [common, dependency('liburing')]
gateway_library = static_library('gateway',
  'delivery.c',
  'gateway.c',
  'listener.c',
  'outbox.c',
  'pace.c',
  'placement.c',
  'session.c',
  'tcp.c',
  dependencies: gateway_dependencies)
gateway = declare_dependency(link_with: gateway_library, dependencies: gateway_dependencies)
