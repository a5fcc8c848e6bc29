foreach name : ['minimal', 'frame_loop', 'pipeline']
  example = executable(name, name + '.c', dependencies: weft_dep)
  test('example ' + name, example, suite: ['lib', 'examples'], timeout: 300)
endforeach
