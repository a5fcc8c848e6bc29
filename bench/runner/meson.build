papi_dep = dependency('papi', required: get_option('papi'))

# All that a runner in C or C++ needs beside its executors.
runner_deps = [scenarios_dep, jansson_dep, threads_dep]
runner_dep = declare_dependency(
  include_directories: bench_include,
  dependencies: runner_deps,
  link_with: static_library(
    'runner',
    files('counters.c', 'operations.c', 'placement.c', 'protocol.c', 'runner.c', 'sample.c', 'tally.c'),
    c_args: papi_dep.found() ? ['-DHAVE_PAPI'] : [],
    include_directories: bench_include,
    dependencies: [runner_deps, papi_dep],
  ),
)
