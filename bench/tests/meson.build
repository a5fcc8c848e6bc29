bench_tests += {
  'values': files('test_values.c'),
  'measuring': files('test_child.c', 'test_cores.c', 'test_plan.c'),
}

command_env = {'WEFT_BENCH': weft_bench.full_path()}
foreach name : ['run', 'resume', 'report'] + (have_graph_files ? ['advise'] : [])
  test(
    'command-' + name,
    find_program(meson.project_source_root() / 'scripts/tests/run'),
    args: [draw_python, files('test_@0@.py'.format(name))],
    env: command_env,
    depends: [weft_bench, bench_programs],
    suite: 'bench',
    timeout: 600,
  )
endforeach

# It judges timings, so it needs an idle machine: meson test --benchmark instrument -v
benchmark(
  'instrument',
  find_program('check_instrument.py'),
  env: command_env,
  depends: [weft_bench, bench_programs],
  timeout: 600,
)
