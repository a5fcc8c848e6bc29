# The python3 on PATH is often a virtual environment's, which lacks the distribution's modules.
# If none has them, the last one found is where the distribution's packages would put them.
draw_python = 'python3'
have_drawing = false
foreach candidate : ['python3', '/usr/bin/python3']
  interpreter = find_program(candidate, required: false)
  if interpreter.found() and not have_drawing
    draw_python = interpreter.full_path()
    have_drawing = run_command(
      interpreter, '-c', 'import matplotlib, jinja2',
      check: false,
    ).returncode() == 0
  endif
endforeach
summary('plots and report', have_drawing, bool_yn: true)

draw_source_dir = meson.current_source_dir() / 'weft_draw'
draw_install_dir = get_option('prefix') / get_option('datadir') / 'weft' / 'weft_draw'
install_subdir(
  'weft_draw',
  install_dir: get_option('datadir') / 'weft',
  exclude_directories: ['__pycache__'],
)

if build_tests
  foreach name : ['folder', 'plots', 'scripts']
    test(
      name,
      find_program('tests/run'),
      args: [draw_python, files('tests/test_@0@.py'.format(name))],
      suite: 'drawing',
      timeout: 600,
    )
  endforeach
  test(
    'cluster',
    find_program('tests/run'),
    args: [draw_python, files('tests/test_cluster.py')],
    suite: 'slow',
    timeout: 600,
  )
endif
