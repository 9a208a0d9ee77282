gateway_dependencies = [common, dependency('liburing'), dependency('libwebsockets'), dependency('openssl')]
gateway_library = static_library('gateway',
  'certificate.c',
  'delivery.c',
  'gateway.c',
  'listener.c',
  'outbox.c',
  'pace.c',
  'placement.c',
  'porch.c',
  'proxy_header.c',
  'session.c',
  'site.c',
  'tally.c',
  'tcp.c',
  'transfers.c',
  'web.c',
  dependencies: gateway_dependencies)
gateway = declare_dependency(link_with: gateway_library, dependencies: gateway_dependencies)
