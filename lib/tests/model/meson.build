# The checker builds its own copies of the library as it runs, so a planted fault
# that no longer applies fails a test and not the project's build.
model_check = find_program('check.py')
foreach name, arguments : {'interleavings': [], 'planted faults': ['--faults']}
  test(
    name,
    model_check,
    args: ['--cc', ' '.join(cc.cmd_array())] + arguments,
    env: {'PYTHONDONTWRITEBYTECODE': '1'},
    suite: ['slow', 'model'],
    timeout: 900,
  )
endforeach
test(
  'simulated cores',
  find_program('simulate.py'),
  args: ['--cc', ' '.join(cc.cmd_array()), '--check'],
  env: {'PYTHONDONTWRITEBYTECODE': '1'},
  suite: ['slow', 'model'],
  timeout: 900,
)

# Never built: they tell clang-tidy and editors how these files are compiled.
static_library(
  'model',
  'coroutines.c',
  'fork_scenarios.c',
  'life_scenarios.c',
  'main.c',
  'memory.c',
  'plain.c',
  'scenario.c',
  'shadow.c',
  'stubs.c',
  'system.c',
  'threads.c',
  'wait_scenarios.c',
  'work_scenarios.c',
  c_args: weft_c_args + ['-DWEFT_SYNC_HEADER="atomics.h"'],
  include_directories: weft_private_include,
  build_by_default: false,
)
static_library(
  'simulator',
  'simulator/cores.c',
  'simulator/lines.c',
  'simulator/loads.c',
  'simulator/main.c',
  c_args: weft_c_args + ['-DWEFT_SYNC_HEADER="atomics.h"', '-DMAX_THREADS=512'],
  include_directories: weft_private_include,
  build_by_default: false,
)
