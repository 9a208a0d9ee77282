protobuf_c = dependency('libprotobuf-c')

proto_names = [
  'gatehold',
  'rpg',
  'social',
  'cluster',
]
client_proto_names = ['gatehold', 'rpg', 'social']
proto_files = []
foreach name : proto_names
  proto_files += files(name + '.proto')
endforeach

proto_sources = []
proto_headers = []
foreach name : proto_names
  generated = custom_target(name + '.pb-c', input: name + '.proto', output: [name + '.pb-c.c', name + '.pb-c.h'],
    depend_files: proto_files,
    install: name in client_proto_names, install_dir: [false, get_option('includedir') / 'gatehold'], install_tag: 'client',
    command: [find_program('protoc-c'), '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'])
  proto_sources += generated[0]
  proto_headers += generated[1]
endforeach

wire_library = static_library('wire', 'buffer.c', proto_sources, proto_headers,
  include_directories: root, dependencies: protobuf_c, pic: true)
wire = declare_dependency(link_with: wire_library, sources: proto_headers,
  include_directories: [root, include_directories('.')], dependencies: protobuf_c)

subdir('client')
