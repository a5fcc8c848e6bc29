bench_sources += files('analyse.c')
bench_tests += {'timeline': files('test_timeline.c')}
