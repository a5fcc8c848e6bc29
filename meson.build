project(
  'weft',
  'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['c_std=gnu11', 'cpp_std=c++20', 'buildtype=debugoptimized', 'warning_level=2'],
)

fs = import('fs')
cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', language: 'c')

# A project that embeds Weft gets the library alone, unless it asks for more.
bench_feature = get_option('bench').disable_auto_if(meson.is_subproject())
tests_feature = get_option('tests').disable_auto_if(meson.is_subproject())

have_cpp = false
if bench_feature.allowed() or tests_feature.allowed()
  have_cpp = add_languages('cpp', required: false, native: false)
endif

# On Windows the library uses the system's threads, and needs no winpthreads.
threads_dep = host_machine.system() == 'windows' ? declare_dependency() : dependency('threads')
m_dep = cc.find_library('m')
hwloc_dep = dependency('hwloc', version: '>=2.4', required: get_option('hwloc'))
jansson_dep = dependency('jansson', required: bench_feature)
criterion_dep = dependency('criterion', required: tests_feature)

build_bench = bench_feature.require(
  hwloc_dep.found() and jansson_dep.found(),
  error_message: 'weft-bench needs hwloc and Jansson',
).allowed()
build_tests = criterion_dep.found()

subdir('lib')
if build_bench
  subdir('scenarios')
  subdir('scripts')
  subdir('bench')
endif

summary({'weft-bench': build_bench, 'tests': build_tests, 'hwloc': hwloc_dep.found()}, bool_yn: true)
