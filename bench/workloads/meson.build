bench_sources += files('apply.c', 'prediction.c', 'words.c')
bench_tests += {
  'prediction': files('tests/prediction_test.c'),
  'many-cores': files('tests/many_cores_test.c'),
}
