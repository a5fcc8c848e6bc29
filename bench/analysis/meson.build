bench_sources += files(
  'claims/from_model.c',
  'claims/from_probes.c',
  'claims/from_sweep.c',
  'claims/table.c',
  'claims/verdict.c',
  'compare.c',
  'costs.c',
  'curves.c',
  'headline.c',
  'model.c',
  'ratios.c',
  'series.c',
  'summarise.c',
  'trends.c',
  'wanted.c',
  'warnings.c',
  'workloads.c',
)

made_up = files('tests/made_up.c')
bench_tests += {
  'analysis': made_up + files(
    'tests/test_analysis.c',
    'tests/test_answer.c',
    'tests/test_compare.c',
    'tests/test_costs.c',
    'tests/test_results.c',
    'tests/test_stats.c',
    'tests/test_verdicts.c',
  ),
  'error-rates': made_up + files('tests/test_error_rates.c'),
}
