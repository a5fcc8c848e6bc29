support_include = include_directories('support')
support_sources = files('support/check.c', 'support/jobs.c', 'support/process.c')
support_sources += files(on_windows ? 'windows/support.c' : 'support/linux.c')
support_dep = declare_dependency(
  link_with: static_library('weft-test-support', support_sources, include_directories: [weft_include, support_include]),
  include_directories: support_include,
  dependencies: pthreads_dep,
)

case_sources = files(
  'calls/channels.c',
  'calls/counters.c',
  'calls/jobs.c',
  'calls/joins.c',
  'calls/locks.c',
  'calls/misuse.c',
  'calls/order.c',
  'calls/priorities.c',
  'calls/progress.c',
  'calls/quitting.c',
  'calls/schedulers.c',
  'calls/scratch.c',
  'calls/signals.c',
  'calls/starting.c',
  'inspect/dump.c',
  'inspect/hooks.c',
  'inspect/trace.c',
  'inspect/traffic.c',
  'promises/capacity.c',
  'promises/lifetime.c',
  'promises/many_workers.c',
  'promises/migration.c',
  'promises/progress.c',
  'promises/promptness.c',
  'promises/sleeping.c',
  'promises/trimming.c',
)
if on_windows
  case_sources += files('windows/cases.c')
else
  case_sources += files(
    'promises/container.c',
    'promises/guest.c',
    'promises/shutdown.c',
    'promises/stacks.c',
    'switch/registers.c',
    'switch/unwinding.c',
  )
endif
if cpu in ['x86_64', 'aarch64'] and not on_windows
  case_sources += files('switch/canaries.S')
endif
case_args = ['-DTESTS_HAVE_HWLOC=@0@'.format(hwloc_dep.found().to_int())]
tested_dep = get_option('default_library') == 'static' ? weft_static_dep : weft_dep

# Built on request, by variants.py.
executable(
  'weft-cases',
  case_sources + files('support/case.c', 'support/plain_runner.c'),
  c_args: case_args + ['-DWEFT_TEST_PLAIN'],
  link_args: on_windows ? '-lshlwapi' : [],
  dependencies: [support_dep, tested_dep, weft_context_dep],
  build_by_default: false,
)

weft_random = executable(
  'weft-random',
  files('random/actors.c', 'random/main.c', 'random/scenes.c'),
  dependencies: [support_dep, tested_dep],
)
test('random programs, briefly', weft_random, args: ['1', '2'], suite: 'lib', timeout: 300)
foreach workers : ['1', '2', '8', '64']
  test(
    'random programs, @0@ workers'.format(workers),
    weft_random,
    args: [workers + '000000', '8', workers],
    suite: ['random', 'slow'],
    timeout: 300,
  )
endforeach

if on_windows
  subdir('windows')
  subdir_done()
endif

weft_planted = executable(
  'weft-planted',
  'tools/planted.c',
  dependencies: [support_dep, tested_dep],
)

python_env = {'PYTHONDONTWRITEBYTECODE': '1'}
packaged = find_program('packaged.py')
libraries = [weft_shared, weft_static]
foreach name, arguments : {'header': [], 'binaries': libraries}
  test(name, packaged, args: [name] + arguments, env: python_env, suite: 'lib', timeout: 300)
endforeach
foreach name : ['msvc', 'installed', 'alone', 'from_git', 'from_tarball', 'cmake_fetched', 'cmake_found']
  test(name, packaged, args: name, env: python_env, suite: ['packaging', 'slow'], timeout: 900)
endforeach
runtimes = find_program('runtimes.py')
static_flags = '-l@0@'.format(' -l'.join(static_links)).split()
foreach name : ['linked_exceptions', 'loaded_exceptions', 'leaks', 'sanitized_layer', 'unwinders']
  test(
    name,
    runtimes,
    args: [name] + libraries + static_flags,
    env: python_env,
    suite: ['runtimes', 'slow'],
    timeout: 600,
  )
endforeach
# Never built: it tells clang-tidy and editors how these files are compiled.
static_library(
  'runtimes',
  files('cxx/host.c', 'tools/alive_at_exit.c', 'tools/dumped.c', 'tools/find_object.c'),
  have_cpp ? files('cxx/exceptions.cpp') : [],
  c_args: '-DLOADS',
  include_directories: weft_include,
  build_by_default: false,
)
if have_cpp
  from_cpp = executable('from-cpp', 'packaging/from_cpp.cpp', dependencies: tested_dep)
  test('from C++', from_cpp, suite: 'lib', timeout: 300)
  foreach name, exceptions : {'layer': 'default', 'layer-without-exceptions': 'none'}
    layer = executable(
      name,
      'cxx/layer.cpp',
      cpp_args: exceptions == 'none' ? '-DWEFT_NO_INLINE' : [],
      override_options: ['cpp_std=c++17', 'cpp_eh=' + exceptions],
      dependencies: tested_dep,
    )
    test('C++ ' + name, layer, suite: 'lib', timeout: 300)
  endforeach
endif

plugin_host = executable(
  'weft-plugin-host',
  files('packaging/plugin_host.c', 'support/check.c'),
  include_directories: support_include,
  dependencies: [threads_dep, dependency('dl')],
)
foreach name, dep : {'static': weft_static_dep, 'shared': weft_dep}
  plugin = shared_module(name + '-plugin', 'packaging/plugin.c', dependencies: dep)
  test('a plugin with the @0@ library unloads'.format(name), plugin_host, args: [plugin, 'unloads'], suite: 'lib', timeout: 300)
endforeach

variants = find_program('variants.py')
suite_of_variant = {
  'asan': 'asan',
  'tsan': 'tsan',
  'valgrind': 'valgrind',
  'aarch64': 'aarch64',
  'clang': 'builds',
  'gcc_lto': 'builds',
  'clang_lto': 'builds',
  'hardened': 'builds',
  'ucontext': 'builds',
  'i686': 'builds',
  'musl': 'builds',
  'newest_gcc': 'builds',
  'newest_clang': 'builds',
  'windows': 'windows',
}
foreach name, suite : suite_of_variant
  # The longest go first, so that the cores stay busy to the end.
  test(name, variants, args: name, env: python_env, suite: [suite, 'slow'], timeout: 1200, priority: 1)
endforeach
if context_args == []
  test(
    'backtrace in gdb',
    variants,
    args: ['debugger', weft_planted],
    env: python_env,
    suite: ['builds', 'slow'],
    timeout: 300,
  )
endif

if not build_tests
  subdir_done()
endif

criterion_case_dep = declare_dependency(
  link_whole: static_library(
    'weft-test-criterion',
    files('support/case.c', 'support/criterion_runner.c'),
    include_directories: weft_include,
    dependencies: criterion_dep,
  ),
  compile_args: case_args,
  dependencies: [support_dep, criterion_dep],
)

weft_tests = executable(
  'weft-tests',
  case_sources,
  dependencies: [criterion_case_dep, tested_dep, weft_context_dep],
)
promises = '|'.join(
  'stranding', 'starvation', 'free_after_wait', 'capacity', 'shared_counters', 'nesting',
  'wake_ups', 'idle', 'container', 'migration', 'overflow', 'shutdown', 'tools',
  'trimming', 'guest', 'promptness', 'main_thread',
)
groups = {
  'calls': '!(' + promises + '|misuse|scale|many_workers)/*',
  'misuse': 'misuse/*',
  'promises': '@(' + promises + ')/*',
  'scale': '@(scale|many_workers)/*',
}
foreach name, pattern : groups
  test(name, weft_tests, args: ['--jobs', '4', '--filter', pattern], suite: 'lib', timeout: 900)
endforeach

sandbox = executable('weft-sandbox', 'tools/sandbox.c')
foreach denied : ['guard-regions', 'membarrier', 'affinity']
  test(
    'without ' + denied,
    sandbox,
    args: [denied, weft_tests, '--jobs', '4'],
    suite: ['sandbox', 'slow'],
    timeout: 900,
  )
endforeach

quota_tests = executable(
  'weft-quota-tests',
  'promises/quota.c',
  include_directories: weft_private_include,
  link_args: '-Wl,--wrap=fopen64',
  dependencies: [criterion_case_dep, weft_static_dep],
)
test('quota', quota_tests, suite: 'lib', timeout: 300)

wrapped = [
  'malloc', 'calloc', 'aligned_alloc', 'strdup', 'realloc', 'free', 'pthread_setspecific',
  'mmap64', 'munmap', 'madvise', 'mprotect', 'pthread_create',
]
fault_tests = executable(
  'weft-fault-tests',
  files('faults/in_turn.c', 'faults/inject.c'),
  link_args: '-Wl,--wrap=' + ',--wrap='.join(wrapped),
  dependencies: [criterion_case_dep, weft_static_dep],
)
test('faults', fault_tests, args: ['--jobs', '2'], suite: ['faults', 'slow'], timeout: 900)

executable(
  'weft-planted-in-criterion',
  'tools/planted_in_criterion.c',
  dependencies: [criterion_case_dep, tested_dep],
  build_by_default: false,
)

subdir('model')
subdir('inspect')
