"""Builds a copy of the library whose every access and atomic operation calls a model."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
LIB = HERE.parent.parent

REPLACED = {"sync.c", "thread.c", "thread_value.c", "cpus.c", "topology_hwloc.c", "portable.c",
            "system_stacks.c"}
# A fault in weft/inline.h needs atomics.h, wherever that header is included.
INSTRUMENTED = ["-O1", "-fsanitize=thread", "-include", "base/atomic.h"]
# Compilers leave these calls, and some copies of structures, to the sanitizer's interceptors.
RENAMED = [f"--redefine-sym={name}=model_{name}" for name in ["memcpy", "memmove", "memset"]]
# The variables of these files outlive a scheduler. system.c zeroes their section before each run.
PROCESS_WIDE = {"src/base/fence.c", "src/sched/counter.c", "src/sync/progress.c"}


def in_parallel(function, items):
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        yield from pool.map(function, items)


def copy_sources(folder):
    shutil.copytree(LIB / "src", folder / "src")
    shutil.copytree(LIB / "include", folder / "include")
    shutil.copytree(HERE, folder / "model")


def build_program(folder, compiler, users, models, options, wrapped=()):
    """`users` and `models` are patterns in model/: what calls the library, and what it calls."""
    def call(*arguments):
        if subprocess.run([*compiler, *arguments], cwd=folder).returncode != 0:
            raise SystemExit("the model does not build")

    def files(*patterns):
        return sorted(str(path.relative_to(folder)) for pattern in patterns
                      for path in folder.glob(pattern) if path.name not in REPLACED)

    switch = files(f"src/arch/{os.uname().machine}.S")
    flags = ["-std=gnu11", "-g1", f"-fdebug-prefix-map={folder}=.", "-fPIE",
             "-fno-strict-aliasing", "-D_GNU_SOURCE",
             "-Iinclude", "-Isrc", "-Isrc/arch", "-iquote", "model",
             '-DWEFT_SYNC_HEADER="atomics.h"', *([] if switch else ["-DWEFT_UCONTEXT"]), *options]
    instrumented = files("src/*.c", "src/*/*.c", "src/os/linux/*.c", f"model/{users}")
    sources = sorted({*instrumented, *files(*(f"model/{pattern}" for pattern in models)),
                      *(switch or ["src/arch/portable.c"]), "src/arch/unwind.S"})

    def compile_one(source):
        mode = INSTRUMENTED if source in instrumented else ["-O3"]
        call(*flags, *mode, "-c", source, "-o", source + ".o")
        if source in instrumented:
            moved = ["--rename-section=.bss=process_wide"] if source in PROCESS_WIDE else []
            subprocess.run(["objcopy", *RENAMED, *moved, source + ".o"], cwd=folder, check=True)
        return source + ".o"

    call(*in_parallel(compile_one, sources), *(f"-Wl,--wrap={name}" for name in wrapped),
         "-pie", "-pthread", "-lm", "-o", "program")
    return folder / "program"
