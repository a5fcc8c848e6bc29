examples = ['minimal.c', 'frame_loop.c', 'pipeline.c', 'profiler.c', 'wavefront.c']
if have_cpp
  examples += 'scoped.cpp'
endif
foreach source : examples
  name = fs.stem(source)
  example = executable(name, source, dependencies: [weft_dep, pthreads_dep])
  test('example ' + name, example, suite: ['lib', 'examples'], timeout: 300)
endforeach
