bench_sources += files('apply.c', 'prediction.c', 'words.c')
bench_tests += {'prediction': files('tests/prediction_test.c'), 'ceilings': files('tests/ceiling_test.c')}
