support_include = include_directories('support')
support_sources = files('support/check.c', 'support/jobs.c', 'support/process.c')
support_dep = declare_dependency(
  link_with: static_library('weft-test-support', support_sources, include_directories: weft_include),
  include_directories: support_include,
  dependencies: threads_dep,
)

case_sources = files(
  'calls/channels.c',
  'calls/counters.c',
  'calls/jobs.c',
  'calls/locks.c',
  'calls/misuse.c',
  'calls/priorities.c',
  'calls/schedulers.c',
  'calls/scratch.c',
  'calls/signals.c',
  'promises/capacity.c',
  'promises/container.c',
  'promises/lifetime.c',
  'promises/many_workers.c',
  'promises/migration.c',
  'promises/progress.c',
  'promises/sleeping.c',
  'promises/stacks.c',
  'support/case.c',
  'switch/registers.c',
)
if cpu in ['x86_64', 'aarch64']
  case_sources += files('switch/canaries.S')
endif
case_args = ['-DTESTS_HAVE_HWLOC=@0@'.format(hwloc_dep.found().to_int())]
tested_dep = get_option('default_library') == 'static' ? weft_static_dep : weft_dep

# Built on request, by variants.py.
executable(
  'weft-cases',
  case_sources + files('support/plain_runner.c'),
  c_args: case_args + ['-DWEFT_TEST_PLAIN'],
  dependencies: [support_dep, tested_dep, weft_context_dep],
  build_by_default: false,
)
executable(
  'weft-planted',
  'tools/planted.c',
  dependencies: [support_dep, tested_dep],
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

if build_tests
  weft_tests = executable(
    'weft-tests',
    case_sources + files('support/criterion_runner.c'),
    c_args: case_args,
    dependencies: [support_dep, tested_dep, weft_context_dep, criterion_dep],
  )
  groups = {
    'calls': '!(promise*|misuse|scale|many_workers)/*',
    'misuse': 'misuse/*',
    'promises': 'promise*/*',
    'scale': '@(scale|many_workers)/*',
  }
  foreach name, pattern : groups
    test(name, weft_tests, args: ['--jobs', '4', '--filter', pattern], suite: 'lib', timeout: 900)
  endforeach

  foreach part : ['model', 'inspect']
    if fs.exists(part / 'meson.build')
      subdir(part)
    endif
  endforeach
endif
