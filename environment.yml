# What scripts/reproduce needs, for a machine where it cannot install system packages.
name: weft
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - meson>=1.0
  - ninja
  - pkg-config
  - libhwloc>=2.4
  - libxml2-devel # hwloc's pkg-config file requires it
  - jansson
  - matplotlib-base>=3.6
  - jinja2
  - libsndfile
  - libmd
  - libpng
  - zlib
  - papi
  - tbb-devel
  - libboost-devel
