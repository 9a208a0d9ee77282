wire_library = static_library('wire', 'buffer.c', include_directories: root, pic: true)
wire = declare_dependency(link_with: wire_library, include_directories: root)
