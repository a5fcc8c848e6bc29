bench_sources += files(
  'advice.c',
  'csv.c',
  'folder.c',
  'machine.c',
  'results.c',
  'rows.c',
  'sample.c',
  'states.c',
  'summary.c',
)
