foreach name, built : {'flac': have_flac, 'dither': have_dither}
  if built
    test(
      name,
      find_program('run'),
      args: [draw_python, files('test_@0@.py'.format(name))],
      env: {'WEFT_BENCH': weft_bench.full_path()},
      depends: [weft_bench, bench_programs],
      suite: 'workloads',
      timeout: 600,
    )
  endif
endforeach
