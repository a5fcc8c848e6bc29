# What only Windows has. variants.py builds it with MinGW-w64, and runs it under Wine.
executable(
  'weft-groups',
  'groups.c',
  dependencies: [support_dep, weft_static_dep],
)
if have_cpp
  executable('weft-layer', '../cxx/layer.cpp', dependencies: weft_dep)
  exception_sources = files('../cxx/exceptions.cpp', '../cxx/host.c')
  executable('weft-exceptions', exception_sources, dependencies: weft_dep)
  executable('weft-exceptions-own-runtime', exception_sources, link_args: '-static-libstdc++', dependencies: weft_dep)
  executable('weft-exceptions-static', exception_sources, link_args: '-static', dependencies: weft_static_dep)
endif
