bench_include = include_directories('.')
bench_libexec = get_option('libexecdir') / 'weft'

# Companions are found from the program's own place, so an installation can be staged or moved.
prefix_from_bin = ''
foreach level : get_option('bindir').split('/')
  prefix_from_bin += '../'
endforeach

# People publish the machine's record, so flags that hold a path stay out of it.
public_flags = ['-O' + get_option('optimization')] + (get_option('b_lto') ? ['-flto'] : [])
foreach flag : get_option('c_args')
  if not (flag.contains('/') or flag.contains('"') or flag.contains('\\'))
    public_flags += flag
  endif
endforeach

configure_file(
  input: 'build_info.h.in',
  output: 'build_info.h',
  configuration: {
    'version': meson.project_version(),
    'compiler': cc.get_id() + ' ' + cc.version(),
    'type': get_option('buildtype'),
    'optimization': get_option('optimization'),
    'sanitizers': get_option('b_sanitize'),
    'flags': ' '.join(public_flags),
    'libdir': prefix_from_bin / get_option('libdir'),
    'libexec': prefix_from_bin / bench_libexec,
    'drawing': prefix_from_bin / get_option('datadir') / 'weft' / 'weft_draw',
    'drawing_source': draw_source_dir,
    'python': draw_python,
  },
)

# A tarball unpacked inside some other repository must not take that one's commit.
git = find_program('git', required: false)
commit_command = ['true']
if git.found() and fs.exists(meson.project_source_root() / '.git')
  commit_command = [git.full_path(), 'describe', '--always', '--dirty', '--abbrev=12', '--exclude=*']
endif
commit_source = vcs_tag(command: commit_command, input: 'commit.c.in', output: 'commit.c', fallback: '')

# Small enough for the programs that weft-bench starts to use as well.
support_deps = [jansson_dep, hwloc_dep, threads_dep, m_dep]
bench_support_dep = declare_dependency(
  include_directories: bench_include,
  dependencies: support_deps,
  link_with: static_library(
    'bench-support',
    files(
      'support/cgroup.c',
      'support/child.c',
      'support/cores.c',
      'support/fail.c',
      'support/fields.c',
      'support/lasting.c',
      'support/programs.c',
      'support/stats.c',
      'support/system.c',
      'support/table.c',
      'support/units.c',
      'support/values.c',
    ),
    dependencies: support_deps + weft_quota_dep,
  ),
)

# Each folder below adds to these. Sources become part of weft-bench. A test suite is a list of
# Criterion files, linked with all of weft-bench but its main. Programs are those that weft-bench
# starts; they are installed in bench_libexec.
bench_sources = files(
  'cli/advice_screen.c',
  'cli/advise.c',
  'cli/apply.c',
  'cli/commands.c',
  'cli/compare.c',
  'cli/measuring.c',
  'cli/options.c',
  'cli/report.c',
  'cli/screen.c',
  'cli/tables.c',
  'measure/catalog.c',
  'measure/cells.c',
  'measure/choice.c',
  'measure/conditions.c',
  'measure/machine.c',
  'measure/plan.c',
  'measure/probes.c',
  'measure/progress.c',
  'measure/runner.c',
  'measure/sampling.c',
  'measure/session.c',
  'measure/shapes.c',
  'measure/sweep.c',
  'measure/timeline.c',
  'measure/trial.c',
  'measure/watch.c',
)
bench_deps = [bench_support_dep]
bench_c_args = []
bench_tests = {}
bench_programs = []

foreach folder : ['runner', 'runtimes', 'graphs', 'peers/example', 'results', 'analysis', 'workloads']
  subdir(folder)
endforeach

bench_dep = declare_dependency(
  compile_args: bench_c_args,
  dependencies: bench_deps,
  link_with: static_library(
    'bench',
    bench_sources,
    commit_source,
    c_args: bench_c_args,
    dependencies: bench_deps,
  ),
)
weft_bench = executable(
  'weft-bench',
  'cli/main.c',
  dependencies: bench_dep,
  install: true,
  install_rpath: '$ORIGIN' / prefix_from_bin / get_option('libdir'),
)

if build_tests
  subdir('tests')
  subdir('workloads/tests')
  foreach suite, sources : bench_tests
    tests = executable('test-' + suite, sources, dependencies: [bench_dep, criterion_dep])
    test(suite, tests, suite: 'bench', depends: bench_programs, timeout: 300)
  endforeach
endif
