weft_include = include_directories('include')
weft_dep = declare_dependency(include_directories: weft_include, dependencies: threads_dep)
weft_static_dep = weft_dep
weft_context_dep = declare_dependency(include_directories: include_directories('src/arch'))
