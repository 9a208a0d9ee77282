maps = declare_dependency(dependencies: common)
