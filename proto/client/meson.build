openssl = dependency('openssl', version: '>= 3.0')

client_protos = []
foreach name : client_proto_names
  if name in proto_names
    client_protos += files('..' / name + '.proto')
  endif
endforeach
message_types = custom_target('message_types.h', input: client_protos, output: 'message_types.h', capture: true,
  command: [find_program('list-messages'), '@INPUT@'])

client_library = static_library('client',
  'client.c',
  'conversation.c',
  'gateways.c',
  'messages.c',
  'stream.c',
  'view.c',
  'websocket.c',
  message_types,
  dependencies: [wire, openssl, threads], pic: true)
client = declare_dependency(link_with: client_library, dependencies: [wire, openssl])

client_shared = shared_library('gatehold-client', link_whole: client_library, link_with: wire_library,
  dependencies: [protobuf_c, openssl, threads], version: meson.project_version(),
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map', link_depends: 'exports.map',
  install: true, install_tag: 'client')
install_data('client.h', install_dir: get_option('includedir') / 'gatehold', install_tag: 'client')
install_data(client_protos, '../vectors.json', install_dir: get_option('datadir') / 'gatehold/proto', install_tag: 'client')
import('pkgconfig').generate(name: 'gatehold-client', description: 'Plays a character on a Gatehold cluster',
  libraries: ['-L${libdir}', '-lgatehold-client'], requires: 'libprotobuf-c')

subdir('gatehold')
executable('example', 'example.c', dependencies: client)
