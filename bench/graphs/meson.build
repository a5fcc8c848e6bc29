cgraph_dep = dependency('libcgraph', include_type: 'system', required: get_option('graph_files'))
yajl_dep = dependency('yajl', version: '>=2', required: get_option('graph_files'))
have_graph_files = cgraph_dep.found() and yajl_dep.found()

bench_sources += files('draft.c', 'middle.c')
if have_graph_files
  bench_sources += files('dot.c', 'events.c', 'graph_file.c', 'taskflow.c', 'trace.c')
  bench_deps += [cgraph_dep, yajl_dep]
  bench_c_args += '-DHAVE_GRAPH_FILES'
  bench_tests += {'graph-files': files('test_graph_files.c')}
else
  bench_sources += files('absent.c')
endif
