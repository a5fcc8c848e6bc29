bench_tests += {'many-cores': files('tests/many_cores_test.c')}
