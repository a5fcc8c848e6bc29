# What find_package(weft) reads. It names the headers from the library's folder, so that an
# installation can be moved.
include_folder = get_option('prefix') / get_option('includedir')
if not fs.is_absolute(get_option('libdir'))
  include_folder = get_option('includedir')
  foreach _ : get_option('libdir').strip('/').split('/')
    include_folder = '..' / include_folder
  endforeach
endif

foreach name : ['weft-config.cmake', 'weft-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'PROJECT_VERSION': meson.project_version(),
      'INCLUDE_FOLDER': include_folder,
      'STATIC_LINKS': ';'.join(static_links),
      'USER_OPTIONS': ';'.join(user_args),
    },
    install_dir: get_option('libdir') / 'cmake/weft',
  )
endforeach
