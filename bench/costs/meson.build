bench_sources += files('samples.c', 'summary.c')

made_up_probes = files('tests/made_up_probes.c')
bench_tests += {'costs': files('tests/test_summary.c') + made_up_probes}
