# libweft is linked as the peers are: shared.
executors_deps = [runner_dep, weft_dep]
executors_dep = declare_dependency(
  dependencies: executors_deps,
  link_with: static_library(
    'executors',
    files(
      'pool/executor.c',
      'pool/probes.c',
      'shared_fibers/executor.c',
      'shared_fibers/shared_fibers.c',
      'shared_fibers/task_probes.c',
      'table.c',
      'threads/futex_signal.c',
      'threads/probes.c',
      'threads/task_probes.c',
      'threads/team.c',
      'threads/thread_per_task.c',
      'threads/threads.c',
      'threads/threads_spin.c',
      'weft/callbacks.c',
      'weft/fibers.c',
      'weft/host.c',
      'weft/kernels.c',
      'weft/mixed_load.c',
      'weft/probes.c',
      'weft/switch.c',
      'weft/task_probes.c',
    ),
    c_args: '-DWEFT_VERSION="@0@"'.format(meson.project_version()),
    dependencies: [executors_deps, weft_context_dep],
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
bench_deps += executors_dep
bench_tests += {
  'dags': files('tests/dag_test.c'),
  'executors': files('tests/graphs_test.c', 'tests/promises_test.c', 'tests/runners_test.c'),
  'probes': files('tests/test_probes.c'),
}

# Each runner here is optional. weft-bench finds those that were built by their names.
cpp_runners = {}
needs_cpp = 'it needs a C++20 compiler'
has_cpp20 = false
if have_cpp
  cpp = meson.get_compiler('cpp')
  has_cpp20 = cpp.has_header_symbol('bit', 'std::bit_ceil<unsigned>', args: '-std=c++20')
endif

if has_cpp20
  tbb_dep = dependency('tbb', version: '>=2021.6', required: get_option('tbb'))
  tbb_deps = [tbb_dep]
  if tbb_dep.found()
    tbb_deps += cpp.find_library(
      'tbbmalloc',
      dirs: tbb_dep.get_variable(pkgconfig: 'libdir', default_value: '/usr/lib'),
    )
  endif
  openmp_dep = dependency('openmp', language: 'cpp', required: get_option('openmp'))
  boost_fiber_dep = dependency(
    'boost',
    modules: ['fiber', 'context'],
    include_type: 'system',
    required: get_option('boost'),
  )
  has_coroutines = get_option('coroutines').allowed() and cpp.check_header(
    'coroutine',
    args: '-std=c++20',
    required: get_option('coroutines'),
  )
  cpp_runners = {
    'tbb': [tbb_dep.found(), ['tbb/executor.cpp', 'tbb/probes.cpp'], tbb_deps],
    'openmp': [openmp_dep.found(), ['openmp/executor.cpp', 'openmp/kernels.cpp'], openmp_dep],
    'boost-fiber': [boost_fiber_dep.found(), ['boost/executor.cpp', 'boost/probes.cpp'], boost_fiber_dep],
    'coroutines': [has_coroutines, 'weft/coroutines.cpp', executors_dep],
  }
else
  foreach option : ['tbb', 'openmp', 'boost', 'coroutines']
    get_option(option).require(false, error_message: needs_cpp)
  endforeach
endif

built_peers = []
foreach name, runner : cpp_runners
  if runner[0]
    built_peers += name
    bench_programs += executable(
      'weft-peer-' + name,
      runner[1],
      cpp_args: '-DCOMPILER_VERSION="@0@ @1@"'.format(cpp.get_id(), cpp.version()),
      dependencies: [runner_dep, runner[2]],
      override_options: ['cpp_std=c++20'],
      install: true,
      install_dir: bench_libexec,
      install_rpath: runner_rpath,
    )
  endif
endforeach

go = find_program(
  'go',
  required: get_option('go').require(not meson.is_cross_build(), error_message: 'not when cross-building'),
)
if go.found()
  built_peers += 'go'
  bench_programs += custom_target(
    'weft-peer-go',
    output: 'weft-peer-go',
    depend_files: files(
      'go/dag.go',
      'go/fence.go',
      'go/fence_amd64.s',
      'go/fence_arm64.s',
      'go/fence_other.go',
      'go/go.mod',
      'go/graphs.go',
      'go/kernels.go',
      'go/main.go',
      'go/work.go',
    ),
    command: [
      ['env', '-C', meson.current_source_dir() / 'go'],
      [go, 'build', '-buildvcs=false', '-o', meson.current_build_dir() / 'weft-peer-go'],
    ],
    env: {'CGO_ENABLED': '0', 'GOCACHE': meson.current_build_dir() / 'go-cache', 'GOWORK': 'off'},
    install: true,
    install_dir: bench_libexec,
    install_mode: 'rwxr-xr-x',
  )
endif

subdir('rayon')
if is_variable('rayon_build')
  built_peers += 'rayon'
  bench_programs += custom_target(
    'weft-peer-rayon',
    output: 'weft-peer-rayon',
    depend_files: rayon_sources,
    command: ['sh', '-c', '"$@" && cp "$CARGO_TARGET_DIR/release/weft-peer-rayon" "$0"', '@OUTPUT@', rayon_build],
    env: rayon_env,
    install: true,
    install_dir: bench_libexec,
    install_mode: 'rwxr-xr-x',
  )
endif

# Virtual threads came with Java 21. Debian 12 has 17, so scripts/setup.sh puts a JDK into .jdk.
gson = '/usr/share/java/gson.jar'
javac = find_program(
  meson.project_source_root() / '.jdk/bin/javac',
  'javac',
  version: '>=21',
  required: get_option('java').require(fs.is_file(gson), error_message: 'it needs ' + gson),
)
if javac.found()
  built_peers += 'java'
  jdk = fs.parent(javac.full_path())
  bench_programs += custom_target(
    'java-peer.jar',
    output: 'java-peer.jar',
    input: files('java/Flow.java', 'java/Graph.java', 'java/Kernels.java', 'java/Peer.java', 'java/Tasks.java', 'java/Work.java'),
    command: [
      ['sh', '-c', '"$0/javac" -d "$@" && "$0/jar" cf "${1%.p}" -C "$1" .', jdk, '@PRIVATE_DIR@'],
      ['-Xlint:all,-path', get_option('werror') ? ['-Werror'] : [], '-cp', gson, '@INPUT@'],
    ],
    install: true,
    install_dir: bench_libexec,
  )
  configure_file(
    input: 'java/launcher.in',
    output: 'weft-peer-java',
    configuration: {'java': jdk / 'java', 'gson': gson},
    install_dir: bench_libexec,
    install_mode: 'rwxr-xr-x',
  )
endif

summary('peers', built_peers, list_sep: ', ')
