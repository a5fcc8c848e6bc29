probe_common = files('operations.c', 'probes/bodies.c', 'probes/main.c', 'probes/probe.c', 'probes/weft.c')
probe_sources = files(
  'probes/claims.c',
  'probes/pool.c',
  'probes/switch.c',
  'probes/tasks.c',
  'probes/threads.c',
)
probe_deps = [bench_support_dep, weft_dep, weft_context_dep, scenarios_dep, shared_fibers_dep]

# libweft's header asks for calls without a PLT, so the other libraries get the same.
probe_flags = cc.get_supported_arguments('-fno-plt')
probe_defines = ['-DWEFT_NAME="weft"']

probe_tbb = dependency('tbb', version: '>=2021.6', required: get_option('tbb'))
if have_cpp and probe_tbb.found()
  tbb_malloc = meson.get_compiler('cpp').find_library(
    'tbbmalloc',
    dirs: probe_tbb.get_variable(pkgconfig: 'libdir', default_value: '/usr/lib'),
  )
  probe_sources += files('probes/tbb.cpp')
  probe_deps += [probe_tbb, tbb_malloc]
  probe_defines += '-DHAVE_TBB'
endif

if have_cpp
  probe_boost = dependency('boost', modules: ['fiber', 'context'], required: get_option('boost'))
  if probe_boost.found()
    probe_sources += files('probes/boost.cpp')
    probe_deps += probe_boost
    probe_defines += '-DHAVE_BOOST'
  endif
endif

probe_programs = [
  executable(
    'weft-probe',
    probe_common + probe_sources,
    c_args: probe_flags + probe_defines,
    cpp_args: probe_flags,
    dependencies: probe_deps,
    install: true,
    install_dir: bench_libexec,
    install_rpath: runner_rpath,
  ),
  executable(
    'weft-probe-static',
    probe_common,
    c_args: probe_flags + ['-DWEFT_NAME="weft-static"', '-DLIBRARY_ONLY'],
    dependencies: [bench_support_dep, placement_dep, weft_static_dep],
    install: true,
    install_dir: bench_libexec,
  ),
]

bench_programs += probe_programs
bench_sources += files('measure.c', 'operations.c', 'samples.c', 'summary.c')

made_up_probes = files('tests/made_up_probes.c')
bench_tests += {'costs': files('tests/test_probes.c', 'tests/test_summary.c') + made_up_probes}
