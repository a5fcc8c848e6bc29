bench_include = include_directories('.')
bench_libexec = get_option('libexecdir') / 'weft'

# Found from the program's own place, so that an installation can be staged or moved.
prefix_from_bin = ''
foreach level : get_option('bindir').split('/')
  prefix_from_bin += '../'
endforeach
libexec_from_bin = prefix_from_bin / bench_libexec

# Small enough for the programs that weft-bench starts to use as well.
support_deps = [jansson_dep, hwloc_dep, threads_dep, m_dep]
bench_support_dep = declare_dependency(
  include_directories: bench_include,
  dependencies: support_deps,
  link_with: static_library(
    'bench-support',
    files(
      'support/cgroup.c',
      'support/child.c',
      'support/conditions.c',
      'support/cores.c',
      'support/fail.c',
      'support/fields.c',
      'support/programs.c',
      'support/stats.c',
      'support/system.c',
      'support/table.c',
      'support/units.c',
    ),
    c_args: '-DLIBEXEC_FROM_BIN="@0@"'.format(libexec_from_bin),
    dependencies: support_deps,
  ),
)

# Each folder below adds to these. Sources become part of weft-bench. A test suite is a list of
# Criterion files, linked with all of weft-bench but its main. Programs are those that weft-bench
# starts; they are installed in bench_libexec.
bench_sources = files('parts.c')
bench_deps = [bench_support_dep]
bench_c_args = []
bench_tests = {}
bench_programs = []

foreach folder : ['executors', 'peers', 'costs', 'claims', 'workloads', 'timeline']
  if fs.exists(folder / 'meson.build')
    subdir(folder)
  endif
endforeach

bench_dep = declare_dependency(
  compile_args: bench_c_args,
  dependencies: bench_deps,
  link_with: static_library('bench', bench_sources, c_args: bench_c_args, dependencies: bench_deps),
)

if build_tests
  foreach suite, sources : bench_tests
    tests = executable('test-' + suite, sources, dependencies: [bench_dep, criterion_dep])
    test(suite, tests, suite: 'bench', depends: bench_programs, timeout: 300)
  endforeach
endif
