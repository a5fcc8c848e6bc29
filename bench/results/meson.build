bench_sources += files(
  'csv.c',
  'folder.c',
  'machine.c',
  'results.c',
  'rows.c',
  'sample.c',
  'states.c',
  'summary.c',
)
