executors_dep = declare_dependency(
  include_directories: include_directories('.'),
  dependencies: [scenarios_dep, jansson_dep],
)
