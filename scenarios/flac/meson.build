sndfile_dep = dependency('sndfile', required: get_option('flac'))
md_dep = dependency('libmd', required: get_option('flac'))
have_flac = sndfile_dep.found() and md_dep.found()
if not have_flac
  subdir_done()
endif

# -O3 vectorises the loops. Fused multiply-adds would make the output depend on the processor.
flac_codec = static_library(
  'flac-codec',
  files('frame.c', 'predictor.c', 'subframe.c'),
  c_args: ['-ffp-contract=off'] + (get_option('optimization') == '2' ? ['-O3'] : []),
  include_directories: scenario_include,
  dependencies: [md_dep, m_dep, threads_dep],
  override_options: ['b_lto=false'],
)
scenario_sources += files('audio.c', 'control.c', 'encoder.c', 'flac.c')
scenario_deps += [declare_dependency(link_with: flac_codec), sndfile_dep, md_dep]
scenario_args += '-DHAVE_FLAC'
