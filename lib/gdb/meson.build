weft_gdb_script = files('weft-gdb.py')
install_data(weft_gdb_script, install_dir: get_option('datadir') / 'weft')

# gdb loads a library's script by itself from the library's own path under this folder.
library_folder = (get_option('prefix') / get_option('libdir')).strip('/')
install_data(
  weft_gdb_script,
  rename: 'libweft.so.@0@-gdb.py'.format(meson.project_version()),
  install_dir: get_option('datadir') / 'gdb/auto-load' / library_folder,
)
