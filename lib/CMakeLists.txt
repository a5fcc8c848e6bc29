# Builds the library alone, for FetchContent, add_subdirectory or an installation.
# meson.build beside this file is the project's own build, and the source of its version numbers.
cmake_minimum_required(VERSION 3.18)

file(READ ../meson.build project_text)
string(REGEX MATCH " version: '([0-9.]+)'" _ "${project_text}")
project(weft VERSION ${CMAKE_MATCH_1} LANGUAGES C ASM)
file(READ meson.build library_text)
string(REGEX MATCH "soversion: '?([0-9]+)" _ "${library_text}")
set(soversion ${CMAKE_MATCH_1})

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" stands_alone)
option(WEFT_HWLOC "Use hwloc, if it is found, for pinning and topology" ON)
option(WEFT_INSTALL "Install libweft" ${stands_alone})
if(stands_alone AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

include(CheckCCompilerFlag)
include(CheckIncludeFile)
include(CheckSymbolExists)
find_package(Threads REQUIRED)
find_package(PkgConfig QUIET)
if(WEFT_HWLOC AND PKG_CONFIG_FOUND AND NOT WIN32)
  pkg_check_modules(weft_hwloc QUIET hwloc>=2.4)
endif()

# Every file of these folders is a source, but for the alternatives that are not taken.
string(TOLOWER ${CMAKE_SYSTEM_NAME} system)
file(GLOB sources CONFIGURE_DEPENDS src/*.c src/*/*.c src/os/${system}/*.c)
add_library(weft)
add_library(weft::weft ALIAS weft)

check_symbol_exists(__x86_64__ "" weft_is_x86_64)
check_symbol_exists(__aarch64__ "" weft_is_aarch64)
if(WIN32)
  if(NOT MINGW OR NOT weft_is_x86_64)
    message(FATAL_ERROR "On Windows, libweft is built with MinGW-w64 for x86-64")
  endif()
  list(FILTER sources EXCLUDE REGEX "/(portable|slabs)\\.c$")
elseif(CMAKE_SIZEOF_VOID_P EQUAL 8 AND (weft_is_x86_64 OR weft_is_aarch64))
  list(FILTER sources EXCLUDE REGEX "/portable\\.c$")
  list(APPEND sources src/arch/$<IF:$<BOOL:${weft_is_x86_64}>,x86_64,aarch64>.S)
else()
  target_compile_definitions(weft PRIVATE WEFT_UCONTEXT)
endif()
if(WIN32)
  set(STATIC_LINKS synchronization dbghelp)
  target_link_options(weft PRIVATE -static)
else()
  list(FILTER sources EXCLUDE REGEX "/system_stacks\\.c$")
  list(APPEND sources src/arch/unwind.S)
  set(STATIC_LINKS m)
  target_link_options(weft PRIVATE -Wl,-z,nodelete)
endif()

if(WEFT_HWLOC AND weft_hwloc_FOUND)
  list(FILTER sources EXCLUDE REGEX "/topology_none\\.c$")
  target_include_directories(weft PRIVATE ${weft_hwloc_INCLUDE_DIRS})
  list(APPEND STATIC_LINKS ${weft_hwloc_LINK_LIBRARIES})
else()
  list(FILTER sources EXCLUDE REGEX "/topology_hwloc\\.c$")
endif()
check_include_file(valgrind/memcheck.h weft_has_valgrind)

# Without this, a large frame in a job could step over its stack's guard.
check_c_compiler_flag(-fstack-clash-protection weft_has_stack_probes)
if(weft_has_stack_probes AND NOT WIN32)
  set(USER_OPTIONS -fstack-clash-protection)
endif()

target_sources(weft PRIVATE ${sources})
target_include_directories(weft PUBLIC include PRIVATE src src/arch)
target_compile_definitions(weft PRIVATE _GNU_SOURCE $<$<BOOL:${weft_has_valgrind}>:WEFT_VALGRIND>)
target_compile_options(weft PRIVATE -fexceptions INTERFACE
                       $<$<COMPILE_LANGUAGE:C,CXX>:${USER_OPTIONS}>)
target_link_libraries(weft PUBLIC Threads::Threads PRIVATE ${STATIC_LINKS})
set_target_properties(
  weft
  PROPERTIES C_STANDARD 11
             C_EXTENSIONS ON
             DEFINE_SYMBOL WEFT_BUILDING_DLL
             C_VISIBILITY_PRESET hidden
             POSITION_INDEPENDENT_CODE ON
             VERSION ${PROJECT_VERSION}
             SOVERSION ${soversion})

if(WEFT_INSTALL)
  include(GNUInstallDirs)
  file(RELATIVE_PATH INCLUDE_FOLDER ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  foreach(name weft-config.cmake weft-config-version.cmake)
    configure_file(cmake/${name}.in package/${name} @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/package/${name}
            DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/weft)
  endforeach()
  install(TARGETS weft)
  install(DIRECTORY include/ TYPE INCLUDE)
  install(FILES gdb/weft-gdb.py DESTINATION ${CMAKE_INSTALL_DATADIR}/weft)
endif()
