map_sources = files('index.c', 'map.c', 'path.c',
  'tiled/cells.c', 'tiled/disk.c', 'tiled/document.c', 'tiled/json.c', 'tiled/load.c', 'tiled/objects.c',
  'tiled/properties.c', 'tiled/shapes.c', 'tiled/tilesets.c', 'tiled/xml.c')
map_libraries = [common, libm, sodium, dependency('expat'), dependency('zlib'), dependency('libzstd'),
  dependency('libutf8proc')]
maps = declare_dependency(
  link_with: static_library('maps', map_sources, dependencies: map_libraries),
  dependencies: map_libraries)
