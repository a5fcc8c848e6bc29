bench_sources += files(
  'command.c',
  'from_probes.c',
  'from_sweep.c',
  'plots.c',
  'table.c',
  'verdict.c',
)
bench_tests += {'claims': files('tests/test_verdicts.c') + made_up_probes}
