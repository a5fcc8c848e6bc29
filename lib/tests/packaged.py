#!/usr/bin/env python3
"""The library as its users get it: built alone, installed, or as a subproject."""

import json
import os
import re
import shlex
import shutil

from shell import (MINIMAL, MINIMAL_SAYS, NEWEST_CLANG, ROOT, attempt, build, check,
                   declared_functions, main, need, run)

HEADER = ROOT / "lib/include/weft.h"
FROM_CPP = ROOT / "lib/tests/packaging/from_cpp.cpp"
LARGE_FRAME = ROOT / "lib/tests/packaging/large_frame.c"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Wundef", "-Werror"]


def check_minimal(program, **options):
    output = run(program, **options)
    check(output == MINIMAL_SAYS, f"the example printed {output!r}")


def check_overflow_is_loud(program, **options):
    status, output = attempt(program, **options)
    check(status != 0 and "stack overflow" in output, f"a large frame gave {status}: {output}")


def header(folder):
    need("cc", "c++")
    source = folder / "alone.c"
    twice = "#include <weft.h>\n#include <errno.h>\n#include <weft.h>\n"
    source.write_text(twice + "static weft_job job;\nint main(void) { errno = 0; "
                      "return fflush(stdout) + errno + (int)job.flags; }\n")
    # Each look-up gives a new errno that holds its number; the program clears the first.
    (folder / "count.c").write_text("int *__wrap___errno_location(void) "
                                    "{ static int calls[9], n; n++; calls[n] = n; "
                                    "return &calls[n]; }\n")
    run("cc", "-c", folder / "count.c", "-o", folder / "count.o")
    command = [*STRICT, f"-I{HEADER.parent}", source, "-x", "none", folder / "count.o",
               "-Wl,--wrap=__errno_location", "-o", folder / "alone"]
    for compiler, language, standard in [("cc", "c", "c11"), ("cc", "c", "c2x"),
                                         ("c++", "c++", "c++11"), ("c++", "c++", "c++20")]:
        start = [compiler, "-x", language, f"-std={standard}"]
        for options, look_up in [(["-O0"], 2), (["-O2"], 2), (["-O2", "-DWEFT_KEEP_ERRNO"], 0)]:
            run(*start, *options, *command)  # without the library
            status, _ = attempt(folder / "alone")
            check(status == look_up, f"errno came from look-up {status}")
    for compiler, standard in [("c++", "c++17"), ("clang++", "c++17"), ("c++", "c++20")]:
        if shutil.which(compiler):
            run(compiler, f"-std={standard}", *STRICT, f"-I{HEADER.parent}", "-fsyntax-only",
                MINIMAL.with_name("scoped.cpp"))
    macros = re.findall(r"^#define (\w+)", HEADER.read_text(), re.M)
    check(all(name.startswith("WEFT_") or name == "errno" for name in macros),
          f"a macro lacks the prefix: {macros}")


def msvc(folder):
    """As far as clang's MSVC mode can tell without Microsoft's headers."""
    need(NEWEST_CLANG)
    headers = sorted(HEADER.parent.rglob("*.h*"))
    for name in re.findall(r"#include <(\w+|errno\.h|stdio\.h)>",
                           "".join(path.read_text() for path in headers)):
        (folder / name).write_text("typedef struct _iobuf FILE;\n" * (name == "stdio.h"))
    start = [NEWEST_CLANG, "--target=x86_64-pc-windows-msvc", "-ffreestanding", "-isystem", folder,
             f"-I{HEADER.parent}"]
    for language, standard in [("c", "c11"), ("c++", "c++14")]:
        run(*start, "-x", language, f"-std={standard}", *STRICT, "-fsyntax-only",
            "-include", "weft.h", "/dev/null")
    # clang takes GNU's extensions in any mode, and MSVC does not.
    text = run(*start, "-x", "c++", "-std=c++17", "-U__clang__", "-E", HEADER.with_suffix(".hpp"))
    ours = "".join(part for part in re.split(r"^# \d+ ", text, flags=re.M) if "/weft" in
                   part.partition("\n")[0])
    found = re.findall(r"__(?:attribute|builtin|asm|typeof|extension|atomic|inline_)\w*", ours)
    check("class group" in ours and not found, f"MSVC would see {set(found)}")


def symbols(library, *options):
    lines = run("nm", "--defined-only", "--extern-only", "--portability", *options, library)
    return set(re.findall(r"^(\S+) [A-Za-z] ", lines, re.M))


def binaries(folder, shared, static):
    need("nm", "readelf")
    declared = declared_functions()
    inline = (HEADER.parent / "weft/inline.h").read_text()
    declared |= set(re.findall(r"^extern .*?\b(weft_\w+_)\[", inline, re.M))
    declared |= set(re.findall(r"(weft_\w+_)@gottpoff", inline) if os.uname().machine == "x86_64"
                    else [])
    exported = symbols(shared, "--dynamic")
    check("weft_create" in declared and exported == declared,
          f"exported or declared, but not both: {exported ^ declared}")
    strays = {name for name in symbols(static)
              if name.isidentifier() and not name.startswith(("weft_", "wf_", "__"))}
    check(not strays, f"the static library's names could clash with a program's: {strays}")
    elf = run("readelf", "--wide", "--dynamic", "--program-headers", shared)
    check("Library soname: [libweft.so.1]" in elf, "the soname is not libweft.so.1")
    check(re.search(r"GNU_STACK .* RW +0x", elf), "the library asks for an executable stack")
    check("TEXTREL" not in elf, "the library has text relocations")


def install_and_use(folder, *options, env=None):
    """Build programs against the installed files alone, in each way that pkg-config offers."""
    need("cc", "c++", "pkg-config")
    prefix, program = folder / "prefix", folder / "program"
    build(folder / "build", f"--prefix={prefix}", "--libdir=lib", "-Dwerror=true", *options,
          targets=["lib/libweft.a"], env=env)
    run("meson", "install", "-C", folder / "build")
    shutil.rmtree(folder / "build")
    installed = {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig"),
                 "LD_LIBRARY_PATH": str(prefix / "lib")}

    def flags(*arguments):
        return shlex.split(run("pkg-config", *arguments, "weft", env=installed))

    version = re.search(r"version: '(.*?)'", (ROOT / "meson.build").read_text())[1]
    check(flags("--modversion") == [version], "weft.pc has another version")
    run("c++", "-std=c++11", *STRICT, FROM_CPP, *flags("--cflags", "--libs"), "-o", program)
    run(program, env=installed)
    run("cc", "-std=c11", *STRICT, MINIMAL, *flags("--cflags", "--libs"), "-o", program)
    check_minimal(program, env=installed)
    run("cc", LARGE_FRAME, *flags("--cflags", "--libs"), "-o", program)
    check_overflow_is_loud(program, env=installed)
    dynamic_section = run("readelf", "--dynamic", prefix / "lib/libweft.so")
    for shared in (prefix / "lib").glob("libweft.so*"):
        shared.unlink()
    # With hwloc, --static would also ask for all that a static hwloc needs.
    static = flags("--cflags", "--libs", "--static")
    if flags("--print-requires-private"):
        static = [*flags("--cflags", "--libs"), "-lhwloc", "-lm"]
    run("cc", MINIMAL, *static, "-o", program)
    check_minimal(program)
    return re.findall(r"Shared library: \[(.*?)\]", dynamic_section)


def installed(folder):
    install_and_use(folder, "-Dbench=disabled", "-Dtests=disabled")


def alone(folder):
    """With default options, on a machine that has a C compiler and no other package."""
    needed = install_and_use(folder, env={"PKG_CONFIG_LIBDIR": str(folder), "PKG_CONFIG_PATH": "",
                                          "CMAKE": "false", "CXX": "false"})
    check(all(re.match(r"(libc|libm|libpthread|libgcc_s|ld-linux.*)\.so", name) for name in needed),
          f"the library needs {needed}")


def commit_a_copy(folder):
    """A repository of the files as they are now; the source may have come without one."""
    need("git")
    repository = folder / "weft"

    def builds_and_results(parent, names):
        return [name for name in names if name in (".git", ".gcc", ".jdk", "results")
                or (ROOT / parent / name / "meson-private").exists()]

    shutil.copytree(ROOT, repository, symlinks=True, ignore=builds_and_results)
    for arguments in (["init"], ["add", "--all"], ["commit", "--message", "A copy for a test"]):
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments,
            cwd=repository, env={"GIT_CONFIG_GLOBAL": "/dev/null"})
    return repository


USER_PROJECT = """\
project('user', 'c', default_options: ['c_std=c11', 'warning_level=3', 'werror=true'])
executable('shared', 'minimal.c', dependencies: dependency('weft'))
executable('static', 'minimal.c', dependencies: dependency('weft', static: true))
executable('large-shared', 'large_frame.c', dependencies: dependency('weft'))
executable('large-static', 'large_frame.c', dependencies: dependency('weft', static: true))
"""


def use_as_subproject(folder, wrap, env=None):
    user = folder / "user"
    (user / "subprojects").mkdir(parents=True, exist_ok=True)
    (user / "subprojects/weft.wrap").write_text(wrap + "\n[provide]\ndependency_names = weft\n")
    (user / "meson.build").write_text(USER_PROJECT)
    shutil.copy(MINIMAL, user)
    shutil.copy(LARGE_FRAME, user)
    built = build(user / "build", "--force-fallback-for=weft", source=user, env=env)
    check_minimal(built / "shared")
    check_minimal(built / "static")
    check_overflow_is_loud(built / "large-shared")
    check_overflow_is_loud(built / "large-static")
    check("libweft" not in run("readelf", "-d", built / "static"), "static: true linked it shared")
    check(run("meson", "introspect", built, "--tests").strip() == "[]"
          and not list(built.glob("**/weft-bench")), "a subproject got more than the library")


def from_git(folder):
    """The parent's `werror` holds for the library too, so this takes the strictest compiler."""
    need(NEWEST_CLANG)
    url = commit_a_copy(folder).as_uri()
    use_as_subproject(folder, f"[wrap-git]\nurl = {url}\nrevision = HEAD\n",
                      env={"CC": NEWEST_CLANG})


def from_tarball(folder):
    run("meson", "setup", folder / "build", commit_a_copy(folder), "-Dbench=disabled",
        "-Dtests=disabled")
    run("meson", "dist", "-C", folder / "build", "--no-tests", "--formats=gztar")
    tarball = next((folder / "build/meson-dist").glob("*.tar.gz"))
    digest = tarball.with_name(tarball.name + ".sha256sum").read_text().split()[0]
    use_as_subproject(folder, f"[wrap-file]\ndirectory = {tarball.name.removesuffix('.tar.gz')}\n"
                              f"source_url = {tarball.as_uri()}\n"
                              f"source_filename = {tarball.name}\nsource_hash = {digest}\n")


CMAKE_USER = """\
cmake_minimum_required(VERSION 3.18)
project(user C CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Werror)
{get}
add_executable(minimal {examples}/minimal.c)
add_executable(scoped {examples}/scoped.cpp)
target_link_libraries(minimal weft::weft)
target_link_libraries(scoped weft::weft)
"""


def cmake_build(source, built, *options):
    need("cmake")
    run("cmake", "-G", "Ninja", "-S", source, "-B", built, *options)
    run("cmake", "--build", built)


def use_from_cmake(user, get, shared, *options):
    user.mkdir()
    (user / "CMakeLists.txt").write_text(CMAKE_USER.format(get=get, examples=MINIMAL.parent))
    built = user / "build"
    cmake_build(user, built, *options)
    check_minimal(built / "minimal")
    run(built / "scoped")
    check(("libweft" in run("readelf", "-d", built / "minimal")) == shared,
          "the wrong kind of library is linked")
    for unit in json.loads((built / "compile_commands.json").read_text()):
        check("/examples/" not in unit["file"] or "-fstack-clash-protection" in unit["command"],
              "a large frame could step over a stack's guard")


def cmake_fetched(folder):
    get = (f"include(FetchContent)\nFetchContent_Declare(weft GIT_REPOSITORY "
           f"{commit_a_copy(folder).as_uri()} GIT_TAG HEAD SOURCE_SUBDIR lib)\n"
           "FetchContent_MakeAvailable(weft)")
    use_from_cmake(folder / "user", get, False, "-DWEFT_HWLOC=OFF")


def cmake_found(folder):
    """Installed by meson and by CMake, and then moved."""
    build(folder / "meson", f"--prefix={folder}/first", "-Dbench=disabled", "-Dtests=disabled")
    run("meson", "install", "-C", folder / "meson")
    cmake_build(ROOT / "lib", folder / "cmake", f"-DCMAKE_INSTALL_PREFIX={folder}/second",
                "-DBUILD_SHARED_LIBS=ON")
    run("cmake", "--install", folder / "cmake")
    exported = [symbols(next((folder / name).glob("**/libweft.so")), "--dynamic")
                for name in ("first", "second")]
    check(exported[0] == exported[1], "the two builds export different names")
    for name in ("first", "second"):
        (folder / name).rename(folder / f"moved {name}")
    find = "find_package(weft 0.1 REQUIRED)"
    for user, prefix, static in [("a", "first", False), ("b", "first", True),
                                 ("c", "second", False)]:
        use_from_cmake(folder / user, find, not static, f"-Dweft_USE_STATIC={static}",
                       f"-DCMAKE_PREFIX_PATH={folder}/moved {prefix}")


if __name__ == "__main__":
    main([header, msvc, binaries, installed, alone, from_git, from_tarball, cmake_fetched,
          cmake_found])
