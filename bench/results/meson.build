bench_sources += files('csv.c', 'folder.c', 'machine.c', 'results.c', 'sample.c', 'states.c', 'summary.c')
