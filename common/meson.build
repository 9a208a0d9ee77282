common_library = static_library('common', 'base.c', dependencies: [wire])
common = declare_dependency(link_with: common_library, dependencies: [wire, jansson])
