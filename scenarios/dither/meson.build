png_dep = dependency('libpng', version: '>=1.6', required: get_option('dither'))
have_dither = png_dep.found()
if have_dither
  scenario_sources += files('diffuse.c', 'dither.c', 'image.c')
  scenario_deps += png_dep
  scenario_args += '-DHAVE_DITHER'
endif
