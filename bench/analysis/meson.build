bench_sources += files(
  'advice.c',
  'check_model.c',
  'check_probes.c',
  'check_sweep.c',
  'claims.c',
  'compare.c',
  'costs.c',
  'curves.c',
  'finding.c',
  'headline.c',
  'model.c',
  'ratios.c',
  'series.c',
  'summarise.c',
  'timeline.c',
  'trends.c',
  'verdict.c',
  'wanted.c',
  'warnings.c',
  'wishes.c',
  'workloads.c',
)

made_up = files('tests/made_up.c')
bench_tests += {
  'advice': files('tests/test_advice.c'),
  'analysis': made_up + files(
    'tests/test_analysis.c',
    'tests/test_answer.c',
    'tests/test_compare.c',
    'tests/test_costs.c',
    'tests/test_results.c',
    'tests/test_stats.c',
    'tests/test_timeline.c',
    'tests/test_verdicts.c',
  ),
  'error-rates': made_up + files('tests/test_error_rates.c'),
}
