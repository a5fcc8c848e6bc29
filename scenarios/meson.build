scenario_sources = files(
  'dag/dag.c',
  'dag/interpret.c',
  'dag/patterns.c',
  'dag/run.c',
  'dag/schedule.c',
  'fork_join.c',
  'kernel.c',
  'pipeline.c',
  'recording.c',
  'scenario.c',
  'split.c',
  'table.c',
  'tree.c',
  'wavefront.c',
  'work.c',
)
scenario_sources += files('output.c')
scenario_deps = [m_dep]
scenario_args = []
scenario_include = include_directories('.')

# A workload's folder adds to the three lists above.
subdir('flac')
subdir('dither')

# Without LTO, so that every executor calls the very same machine code.
scenarios_lib = static_library(
  'scenarios',
  scenario_sources,
  c_args: scenario_args,
  dependencies: scenario_deps,
  override_options: ['b_lto=false'],
)
scenarios_dep = declare_dependency(
  link_with: scenarios_lib,
  include_directories: scenario_include,
  compile_args: scenario_args,
  dependencies: scenario_deps,
)
