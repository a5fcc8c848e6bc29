weft_include = include_directories('include')
weft_private_include = include_directories('include', 'src', 'src/arch')

cpu = host_machine.cpu_family()
if get_option('context') == 'auto' and cpu in ['x86_64', 'aarch64'] and cc.sizeof('void *') == 8
  context_sources = files('src/arch' / cpu + '.S')
  context_args = []
else
  context_sources = files('src/arch/portable.c')
  context_args = ['-DWEFT_UCONTEXT']
endif

# Two internals that the harness shares: the bare switch and the cgroup quota.
weft_context_dep = declare_dependency(
  sources: context_sources,
  compile_args: context_args,
  include_directories: include_directories('src/arch'),
  dependencies: m_dep,
)
weft_quota_dep = declare_dependency(
  sources: files('src/quota.c'),
  include_directories: include_directories('src'),
)

weft_dep = declare_dependency(include_directories: weft_include, dependencies: threads_dep)
weft_static_dep = weft_dep

foreach part : ['examples', 'tests']
  if build_tests and fs.exists(part / 'meson.build')
    subdir(part)
  endif
endforeach
