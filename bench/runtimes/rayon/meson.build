rayon_feature = get_option('rayon').require(not meson.is_cross_build(), error_message: 'not when cross-building')
cargo = find_program('cargo', version: '>=1.63', required: rayon_feature)
if not cargo.found()
  subdir_done()
endif

configure_file(
  input: 'Cargo.toml.in',
  output: 'Cargo.toml',
  configuration: {'main': meson.current_source_dir() / 'main.rs'},
)
cargo_options = [
  ['--manifest-path', meson.current_build_dir() / 'Cargo.toml'],
  ['--config', meson.current_source_dir() / 'config.toml'],
]
crates = run_command(cargo, 'tree', cargo_options, '--depth=1', '--prefix=none', check: false)
if not rayon_feature.require(crates.returncode() == 0, error_message: crates.stderr()).allowed()
  subdir_done()
endif

versions = []
foreach crate : crates.stdout().split('\n')
  if crate.startswith('rayon ') or crate.startswith('crossbeam-channel ')
    versions = [crate.replace(' v', ' ')] + versions
  endif
endforeach
rayon_build = [cargo.full_path(), 'build', '--release', '--quiet', cargo_options]
rayon_env = {
  'CARGO_TARGET_DIR': meson.current_build_dir() / 'target',
  'PEER_VERSION': ', '.join(versions + ['Rust ' + cargo.version()]),
}
rayon_sources = files('flow.rs', 'graphs.rs', 'kernels.rs', 'main.rs', 'work.rs')
