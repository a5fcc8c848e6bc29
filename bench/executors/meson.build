executors_include = include_directories('.')

papi_dep = dependency('papi', required: get_option('papi'))

# Threads, and the usual fiber design; the probes of bench/costs use them too.
placement_dep = declare_dependency(
  include_directories: executors_include,
  dependencies: threads_dep,
  link_with: static_library('placement', 'placement.c', dependencies: threads_dep),
)
shared_fibers_deps = [placement_dep, scenarios_dep]
shared_fibers_dep = declare_dependency(
  dependencies: shared_fibers_deps,
  link_with: static_library(
    'shared-fibers',
    'shared_fibers.c',
    dependencies: [shared_fibers_deps, weft_context_dep],
  ),
)

# All that a runner in C or C++ needs beside its executor.
runner_deps = [placement_dep, scenarios_dep, jansson_dep]
runner_dep = declare_dependency(
  dependencies: runner_deps,
  link_with: static_library(
    'runner',
    files('counters.c', 'protocol.c', 'runner.c', 'sample.c', 'tally.c'),
    c_args: papi_dep.found() ? ['-DHAVE_PAPI'] : [],
    dependencies: [runner_deps, papi_dep],
  ),
)

# libweft is linked as the peers are: shared.
executors_deps = [runner_dep, shared_fibers_dep, weft_dep]
executors_dep = declare_dependency(
  dependencies: executors_deps,
  link_with: static_library(
    'executors',
    files(
      'callbacks.c',
      'fibers.c',
      'fibers_shared.c',
      'futex_signal.c',
      'pool.c',
      'table.c',
      'team.c',
      'thread_per_task.c',
      'threads.c',
      'threads_spin.c',
      'weft_host.c',
    ),
    c_args: '-DWEFT_VERSION="@0@"'.format(meson.project_version()),
    dependencies: executors_deps,
  ),
)

# From bench_libexec to the installed libweft.
runner_rpath = '$ORIGIN'
foreach level : bench_libexec.split('/')
  runner_rpath += '/..'
endforeach
runner_rpath = runner_rpath / get_option('libdir')

bench_programs += executable(
  'weft-sample',
  'main.c',
  dependencies: executors_dep,
  install: true,
  install_dir: bench_libexec,
  install_rpath: runner_rpath,
)
bench_sources += files('catalog.c')
bench_deps += executors_dep
bench_tests += {
  'executors': files('tests/graphs_test.c', 'tests/promises_test.c', 'tests/runners_test.c'),
}
