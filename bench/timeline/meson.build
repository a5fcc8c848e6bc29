bench_sources += files('analyse.c', 'record.c')
bench_tests += {'timeline': files('test_timeline.c')}
