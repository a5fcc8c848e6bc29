papi_dep = dependency('papi', required: get_option('papi'))

# All that a runner in C or C++ needs beside its executors.
runner_deps = [scenarios_dep, bench_support_dep]
runner_dep = declare_dependency(
  # libweft's header asks for calls without a PLT, so the other libraries get the same.
  compile_args: cc.get_supported_arguments('-fno-plt'),
  dependencies: runner_deps,
  link_with: static_library(
    'runner',
    files(
      'bodies.c',
      'counters.c',
      'mixed_load.c',
      'operations.c',
      'placement.c',
      'probe.c',
      'probe_protocol.c',
      'protocol.c',
      'runner.c',
      'sample.c',
      'tally.c',
      'task_probes.c',
    ),
    c_args: papi_dep.found() ? ['-DHAVE_PAPI'] : [],
    dependencies: [runner_deps, papi_dep],
  ),
)
