# hooks.c, trace.c and dump.c are among the cases of the folder above.
run_pytest = find_program('run')

traced = executable('weft-traced', 'traced.c', 'traffic.c', dependencies: tested_dep)
test(
  'trace format',
  run_pytest,
  args: files('test_trace.py'),
  env: {'WEFT_TRACED': traced.full_path()},
  depends: traced,
  suite: 'inspect',
  timeout: 300,
)

ucontext_sources = files('../../src/arch/portable.c')
foreach source : weft_sources
  if source not in context_sources
    ucontext_sources += source
  endif
endforeach

deadlocked = {
  'WEFT_DEADLOCKED': executable(
    'weft-deadlocked',
    'deadlocked.c',
    c_args: '-g',
    dependencies: weft_dep,
    build_by_default: false,
  ),
  'WEFT_DEADLOCKED_BARE': executable(
    'weft-deadlocked-bare',
    'deadlocked.c',
    c_args: '-fomit-frame-pointer',
    link_args: ['-Wl,--strip-debug', '-Wl,--gc-sections'],
    dependencies: weft_static_dep,
    build_by_default: false,
  ),
  'WEFT_DEADLOCKED_UCONTEXT': executable(
    'weft-deadlocked-ucontext',
    ucontext_sources + files('deadlocked.c'),
    c_args: weft_c_args + ['-DWEFT_UCONTEXT'],
    include_directories: weft_private_include,
    dependencies: weft_deps,
    build_by_default: false,
  ),
}
gdb_env = environment({'WEFT_GDB_SCRIPT': meson.current_source_dir() / '../../gdb/weft-gdb.py'})
gdb_programs = []
foreach variable, program : deadlocked
  gdb_env.set(variable, program.full_path())
  gdb_programs += program
endforeach
test(
  'gdb',
  run_pytest,
  args: [files('test_gdb.py'), 'gdb', 'strip'],
  env: gdb_env,
  depends: gdb_programs,
  suite: ['inspect', 'slow'],
  timeout: 600,
)
