#!/usr/bin/env python3
"""The library beside other run-time libraries: those of C++, LeakSanitizer and the unwinders.

Each check takes the shared library, and the static one with what that links to.
"""

from pathlib import Path

from shell import ROOT, attempt, check, main, need, run

TESTS = ROOT / "lib/tests"
COMMON = ["-O1", "-g", "-pthread", f"-I{ROOT}/lib/include"]
LIBSTDCXX = ["g++", "-std=c++17"]
LIBCXX = ["clang++", "-std=c++17", "-stdlib=libc++"]
EXCEPTIONS = TESTS / "cxx/exceptions.cpp"


def linking(shared):
    return [shared, f"-Wl,-rpath,{Path(shared).resolve().parent}"]


def keeps_exceptions(host, *arguments):
    for workers in (1, 2, 8):
        check(run(host, workers, *arguments) == "each job kept its own\n", "the host ended early")


def linked_exceptions(folder, shared, *static):
    need("g++", "clang++")
    run("cc", *COMMON, "-c", TESTS / "cxx/host.c", "-o", folder / "host.o")
    for compiler in (LIBSTDCXX, LIBCXX):
        run(*compiler, *COMMON, "-DNO_HEADER", "-c", EXCEPTIONS, "-o", folder / "part.o")
        for libraries in (linking(shared), [*linking(shared), "-static-libstdc++"], static):
            run(*compiler, *COMMON, folder / "host.o", folder / "part.o", *libraries,
                "-o", folder / "host")
            keeps_exceptions(folder / "host")


def loaded_exceptions(folder, shared, *static):
    need("g++", "clang++")
    host = folder / "host"
    run("cc", *COMMON, "-DLOADS", TESTS / "cxx/host.c", *linking(shared), "-o", host)
    check("c++" not in run("ldd", host), "a C program needs a C++ library")

    def plugin(name, *command):
        run(*command, *COMMON, "-shared", "-fPIC", EXCEPTIONS, "-o", folder / name)
        return folder / name

    gnu, llvm = plugin("gnu.so", *LIBSTDCXX), plugin("llvm.so", *LIBCXX)
    own = plugin("own.so", *LIBSTDCXX, "-static-libstdc++", "-Wl,--exclude-libs,ALL")
    for plugins in ([gnu], [llvm], [own], [gnu, own]):
        keeps_exceptions(host, "in-a-job", *plugins)
    for compiler in (LIBSTDCXX, LIBCXX):
        keeps_exceptions(host, "before-the-run", plugin("unaware.so", *compiler, "-DNO_HEADER"))


def leaks(folder, shared, *static):
    need("gcc", "clang")
    program = folder / "program"
    for compiler, sanitizer in [("gcc", "address"), ("clang", "address"), ("gcc", "leak")]:
        run(compiler, *COMMON, f"-fsanitize={sanitizer}", TESTS / "tools/alive_at_exit.c",
            *linking(shared), "-o", program)
        for way in ("exit", "suspended", "queued"):
            for frames_aside in (0, 1):
                env = {"ASAN_OPTIONS": f"detect_stack_use_after_return={frames_aside}"}
                check("Sanitizer" not in run(program, way, env=env), "a live block was reported")
            if sanitizer == "leak":
                continue  # alone, gcc 12's passes whatever was allocated on a fiber
            status, output = attempt(program, way, "leak")
            check(status != 0 and "detected memory leaks" in output,
                  f"a real leak was not reported:\n{output}")


def sanitized_layer(folder, shared, *static):
    need("clang++")
    run(*LIBCXX, *COMMON, "-fsanitize=address,undefined", "-fno-sanitize-recover=all",
        TESTS / "cxx/layer.cpp", *linking(shared), "-o", folder / "layer")
    run(folder / "layer")


def unwinders(folder, shared, *static):
    """libgcc's, nongnu's and LLVM's."""
    for library in ("-lgcc_s", "-l:libunwind.so.8", "-l:libunwind.so.1"):
        run("cc", *COMMON, TESTS / "tools/dumped.c", "-Wl,--no-as-needed", library,
            *linking(shared), "-o", folder / "program")
        output = run(folder / "program")
        check("frame_of_the_job" in output and "frame_of_the_dumper" not in output,
              f"the backtrace is not the job's:\n{output}")


if __name__ == "__main__":
    main([linked_exceptions, loaded_exceptions, leaks, sanitized_layer, unwinders])
