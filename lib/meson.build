weft_include = include_directories('include')
weft_private_include = include_directories('include', 'src', 'src/arch')

cpu = host_machine.cpu_family()
on_windows = host_machine.system() == 'windows'
if on_windows
  assert(cpu == 'x86_64', 'On Windows, libweft supports x86-64 only')
  context_sources = []
  context_args = []
elif get_option('context') == 'auto' and cpu in ['x86_64', 'aarch64'] and cc.sizeof('void *') == 8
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
  sources: files('src/os/linux/quota.c'),
  include_directories: include_directories('src'),
)

linux_sources = files(
  'src/arch/unwind.S',
  'src/memory/slabs.c',
  'src/os/linux/cpus.c',
  'src/os/linux/inspect.c',
  'src/os/linux/memory.c',
  'src/os/linux/overflow.c',
  'src/os/linux/process.c',
  'src/os/linux/quota.c',
  'src/os/linux/symbols.c',
  'src/os/linux/sync.c',
  'src/os/linux/thread.c',
  'src/os/linux/thread_value.c',
  hwloc_dep.found() ? 'src/os/linux/topology_hwloc.c' : 'src/os/linux/topology_none.c',
)

windows_sources = files(
  'src/memory/system_stacks.c',
  'src/os/windows/cpus.c',
  'src/os/windows/fibers.c',
  'src/os/windows/memory.c',
  'src/os/windows/process.c',
  'src/os/windows/symbols.c',
  'src/os/windows/sync.c',
  'src/os/windows/thread.c',
)

weft_sources = context_sources + (on_windows ? windows_sources : linux_sources) + files(
  'src/arch/carried.c',
  'src/base/fence.c',
  'src/base/heap.c',
  'src/base/latch.c',
  'src/base/lock.c',
  'src/base/pool.c',
  'src/debug/backtrace.c',
  'src/debug/debugger.c',
  'src/debug/dump.c',
  'src/debug/leaks.c',
  'src/debug/observe.c',
  'src/debug/text.c',
  'src/debug/tools.c',
  'src/debug/trace.c',
  'src/debug/trace_arrows.c',
  'src/debug/trace_json.c',
  'src/memory/locals.c',
  'src/memory/overflow.c',
  'src/memory/scratch.c',
  'src/memory/stack.c',
  'src/memory/trim.c',
  'src/os/fatal.c',
  'src/sched/access.c',
  'src/sched/choose.c',
  'src/sched/counter.c',
  'src/sched/idle.c',
  'src/sched/inbox.c',
  'src/sched/job.c',
  'src/sched/kick.c',
  'src/sched/life.c',
  'src/sched/monitor.c',
  'src/sched/park.c',
  'src/sched/placement.c',
  'src/sched/process.c',
  'src/sched/queue.c',
  'src/sched/ready.c',
  'src/sched/search.c',
  'src/sched/seat.c',
  'src/sched/share.c',
  'src/sched/steal.c',
  'src/sched/tasks.c',
  'src/sched/timer.c',
  'src/sched/worker.c',
  'src/sync/barrier.c',
  'src/sync/blocking.c',
  'src/sync/channel.c',
  'src/sync/event.c',
  'src/sync/loop.c',
  'src/sync/mutex.c',
  'src/sync/once.c',
  'src/sync/progress.c',
  'src/sync/semaphore.c',
  'src/sync/sleep.c',
  'src/weft.c',
)
static_links = hwloc_dep.found() ? ['m', 'hwloc'] : ['m']
weft_deps = [threads_dep, hwloc_dep, m_dep]
if on_windows
  static_links = ['synchronization', 'dbghelp']
  weft_deps = [cc.find_library(static_links[0]), cc.find_library(static_links[1])]
endif
weft_c_args = context_args + '-fexceptions'
if not on_windows and cc.has_header('valgrind/memcheck.h', required: get_option('valgrind'))
  weft_c_args += '-DWEFT_VALGRIND'
endif

# Without this, a large frame in a job could step over its stack's guard. Windows always probes.
user_args = on_windows ? [] : cc.get_supported_arguments('-fstack-clash-protection')

weft_settings = {
  'sources': weft_sources,
  'include_directories': weft_private_include,
  'dependencies': weft_deps,
  'install': true,
}
if on_windows
  # A static library that exported its functions would export them from each program.
  weft_static = static_library('weft', c_args: weft_c_args, kwargs: weft_settings)
  weft_shared = shared_library(
    'weft',
    c_args: weft_c_args + '-DWEFT_BUILDING_DLL',
    link_args: '-static',
    kwargs: weft_settings,
  )
else
  # nodelete: a thread's arenas and the fork handler outlive any dlclose.
  weft_libraries = both_libraries(
    'weft',
    c_args: weft_c_args,
    link_args: '-Wl,-z,nodelete',
    gnu_symbol_visibility: 'hidden',
    version: meson.project_version(),
    soversion: 1,
    kwargs: weft_settings,
  )
  weft_static = weft_libraries.get_static_lib()
  weft_shared = weft_libraries.get_shared_lib()
endif
install_headers('include/weft.h', 'include/weft.hpp')
install_headers('include/weft/detail.hpp', 'include/weft/inline.h', subdir: 'weft')
subdir('cmake')
subdir('gdb')
import('pkgconfig').generate(
  weft_shared,
  description: 'A fiber job system',
  libraries: threads_dep,
  extra_cflags: user_args,
)

weft_dep = declare_dependency(
  link_with: weft_shared,
  compile_args: user_args,
  include_directories: weft_include,
  dependencies: threads_dep,
)
weft_static_dep = declare_dependency(
  link_with: weft_static,
  compile_args: user_args,
  include_directories: weft_include,
  dependencies: threads_dep,
)
meson.override_dependency('weft', weft_dep, static: false)
meson.override_dependency('weft', weft_static_dep, static: true)

if tests_feature.allowed()
  pthreads_dep = dependency('threads')
  subdir('examples')
  subdir('tests')
endif
