#!/usr/bin/env python3
"""Build the library another way, and run the cases and random programs on that build.

docs/testing.md lists the variants.
"""

import platform
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

from shell import NEWEST_CLANG, ROOT, attempt, build, check, declared_functions, main, need, run

PROGRAMS = ["weft-cases", "weft-random", "weft-planted"]
# The two that take most of the time and depend least on how the library was built.
NO_SCALE = ["-scale/*", "-shutdown/thousands*"]
ONE_WORKER_COUNT = ["*_w2", "*_once", *NO_SCALE]


class Variant:
    def __init__(self, folder, *options, cc="gcc", launcher=(), env=None, more=()):
        need(cc)
        self.launcher = launcher
        self.env = env or {}
        self.folder = build(folder / "build", "-Dbench=disabled", "-Dwerror=true", *options,
                            targets=[f"lib/tests/{name}" for name in [*PROGRAMS, *more]],
                            env={} if "--cross-file" in options else {"CC": compiler(cc)})

    def command(self, program, *arguments):
        return [*self.launcher, self.folder / "lib/tests" / program, *arguments]

    def passes(self, patterns=NO_SCALE, workers=(1, 2, 8, 64), seconds=1):
        output = run(*self.command("weft-cases", *patterns), env=self.env)
        for count in workers:
            output += run(*self.command("weft-random", 1, seconds, count), env=self.env)
        print(output)
        check(not re.search(r"^==\d+==|Sanitizer|runtime error", output, re.M), "a tool spoke")

    def reports(self, bug, words):
        """The tool names the bug and its function, and is quiet on the twin without it."""
        output = run(*self.command("weft-planted", bug, "right"), env=self.env)
        check(output == "", f"a report on the right program:\n{output}")
        status, output = attempt(*self.command("weft-planted", bug, "wrong"), env=self.env)
        # An overflow ends in the library's own message, which the tool must not swallow.
        located = f"planted_{bug}" in output or bug == "stack_overflow"
        check(status != 0 and re.search(words, output) and located,
              f"the planted {bug} was not reported:\n{output}")

    def claims(self, tools=""):
        """What the linker makes of the objects' claims, with no start files to spoil them."""
        merged = self.folder / "merged.o"
        run("ninja", "-C", self.folder, "lib/libweft.a")
        run(f"{tools}ld", "-r", "--whole-archive", self.folder / "lib/libweft.a", "-o", merged)
        return claims_of(merged)


def compiler(name):
    return f"ccache {name}" if shutil.which("ccache") else name


def claims_of(path):
    return set(re.findall(r"\b(IBT|SHSTK|BTI|PAC|GCS)\b", run("readelf", "--notes", path)))


ASAN = {"ASAN_OPTIONS": "abort_on_error=1:detect_stack_use_after_return=1",
        "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1"}
MEMORY_BUGS = {"leak": "LeakSanitizer", "stack_overrun": "stack-buffer-overflow",
               "arena_overrun": "use-after-poison", "use_after_rewind": "use-after-poison"}


def asan(folder):
    variant = Variant(folder, "-Db_sanitize=address,undefined", env=ASAN,
                      more=["weft-planted-in-criterion"])
    variant.passes()
    for bug, words in {**MEMORY_BUGS, "undefined": "signed integer overflow",
                       "stack_overflow": "stack overflow in job"}.items():
        variant.reports(bug, words)
    status, output = attempt(*variant.command("weft-planted-in-criterion"))
    check(status != 0 and "LeakSanitizer" in output, f"Criterion passed a leak:\n{output}")


def clang(folder):
    """Also a program under ASan whose library was built without it, as an installed one is."""
    variant = Variant(folder, cc="clang", env=ASAN)
    tests, lib = ROOT / "lib/tests", variant.folder / "lib"
    run("clang", "-g", "-O1", "-D_GNU_SOURCE", "-fsanitize=address", f"-I{ROOT}/lib/include",
        f"-I{tests}/support", tests / "tools/planted.c",
        *(tests / "support" / name for name in ["check.c", "jobs.c", "linux.c", "process.c"]),
        f"-L{lib}", f"-Wl,-rpath,{lib}", "-lweft", "-o", lib / "tests/weft-planted")
    for bug, words in MEMORY_BUGS.items():
        variant.reports(bug, words)
    variant.env = {}
    variant.passes()


def tsan(folder):
    variant = Variant(folder, "-Db_sanitize=thread", "-Db_lundef=false", cc="clang",
                      env={"TSAN_OPTIONS": "halt_on_error=1:atexit_sleep_ms=0"})
    variant.passes(seconds=2)
    variant.reports("race", "data race")


def valgrind(folder):
    need("valgrind")
    variant = Variant(folder, "-Dvalgrind=enabled", "-Dhwloc=disabled",
                      env={"WEFT_TEST_EMULATOR": "valgrind"},
                      launcher=["valgrind", "--quiet", "--error-exitcode=9", "--fair-sched=yes",
                                "--leak-check=full", "--show-leak-kinds=definite",
                                "--errors-for-leak-kinds=definite"])
    variant.passes(["*_w2", "*_once", "-misuse/*"], workers=(1, 2, 8))
    for bug, words in {"leak": "definitely lost", "arena_overrun": "Invalid write",
                       "use_after_rewind": "Invalid write",
                       "stack_overflow": "stack overflow in job"}.items():
        variant.reports(bug, words)


def gcc_lto(folder):
    Variant(folder, "-Db_lto=true", "-Ddefault_library=static", "-Dbuildtype=release").passes()


def clang_lto(folder):
    Variant(folder, "-Db_lto=true", "-Ddefault_library=static", "-Dbuildtype=release",
            "-Dc_args=-march=native", cc="clang").passes()


def hardened(folder):
    flags = "-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3 -fstack-protector-strong"
    x86 = platform.machine() == "x86_64"
    variant = Variant(folder, f"-Dc_args={flags} -fstack-clash-protection"
                      + " -fcf-protection=full" * x86)
    variant.passes()
    if x86:
        one_c_file = next(variant.folder.glob("lib/libweft.so*.p/src_sync_mutex.c.o"))
        check(claims_of(one_c_file) == {"IBT", "SHSTK"}, "-fcf-protection had no effect")
        check(variant.claims() == set(), "the library claims what its switch does not support")


def ucontext(folder):
    Variant(folder, "-Dcontext=ucontext", "-Dhwloc=disabled", "-Dbuildtype=debug").passes()


def cross_file(folder, system, family, tools, suffix="", **options):
    """For the GNU tools whose names start with `tools`."""
    lines = ["[binaries]", f"c = {compiler(f'{tools}-gcc{suffix}').split()}",
             *[f"cpp = {compiler(f'{tools}-g++{suffix}').split()}"] * (system == "windows"),
             f"ar = '{tools}-ar'", f"strip = '{tools}-strip'",
             "[built-in options]", *(f"{name} = {value}" for name, value in options.items()),
             "[host_machine]", f"system = '{system}'", f"cpu_family = '{family}'",
             f"cpu = '{family}'", "endian = 'little'"]
    (folder / "cross.ini").write_text("\n".join(lines) + "\n")
    return "--cross-file", folder / "cross.ini"


QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", "max,pauth-impdef=on"]


def aarch64(folder):
    cc = "aarch64-linux-gnu-gcc"
    need("qemu-aarch64")
    cross = cross_file(folder, "linux", "aarch64", "aarch64-linux-gnu",
                       c_args=["-mbranch-protection=standard", "-mno-outline-atomics"])
    variant = Variant(folder, *cross, cc=cc, launcher=QEMU, env={"WEFT_TEST_EMULATOR": "qemu"})
    check(variant.claims("aarch64-linux-gnu-") == {"BTI"}, "the library should claim BTI alone")
    # Start files without landing pads, as in Debian 12, switch BTI off for whatever
    # includes them. Linked without them, the library has it enforced.
    library = (variant.folder / "lib/libweft.so").resolve()
    run(cc, "-shared", "-nostartfiles", "-Wl,-z,force-bti,-soname,libweft.so.0",
        "-Wl,--defsym=__dso_handle=0", variant.folder / "merged.o", "-o", library)
    check("BTI" in claims_of(library), "BTI is not enforced")
    variant.passes(workers=(1, 2, 8))


def i686(folder):
    """On the machine itself if it can run 32-bit code, and otherwise under qemu."""
    root = "/usr/i686-linux-gnu"
    loader = [f"{root}/lib/ld-linux.so.2", "--library-path", f"{root}/lib"]
    need("i686-linux-gnu-gcc", "qemu-i386")
    native = attempt("sh", "-c", f"{loader[0]} --version")[0] == 0
    Variant(folder, *cross_file(folder, "linux", "x86", "i686-linux-gnu"),
            launcher=["qemu-i386"] * (not native) + loader,
            env={} if native else {"WEFT_TEST_EMULATOR": "qemu"}).passes(ONE_WORKER_COUNT)


def musl(folder):
    need("musl-gcc")
    headers, shim = folder / "kernel", folder / "find_object.o"
    headers.mkdir()
    for name in ("linux", "asm-generic", f"{platform.machine()}-linux-gnu/asm"):
        (headers / Path(name).name).symlink_to(f"/usr/include/{name}")
    run("musl-gcc", "-D_GNU_SOURCE", "-fPIC", "-c", ROOT / "lib/tests/tools/find_object.c",
        "-o", shim)
    plugins = ["libshared-plugin.so", "libstatic-plugin.so"]
    variant = Variant(folder, "-Dhwloc=disabled", f"-Dc_args=-idirafter{headers}",
                      f"-Dc_link_args={shim} -Wl,--eh-frame-hdr", cc="musl-gcc",
                      more=["weft-plugin-host", *plugins])
    variant.passes(ONE_WORKER_COUNT)
    for plugin in plugins:
        run(*variant.command("weft-plugin-host", variant.folder / "lib/tests" / plugin))


def newest_gcc(folder):
    """scripts/setup.sh installs it. It brings a C library of its own, and sees no hwloc."""
    cc = ROOT / ".gcc/bin/gcc"
    Variant(folder, "-Dhwloc=disabled", "-Dvalgrind=disabled", cc=str(cc)).passes(ONE_WORKER_COUNT)


def newest_clang(folder):
    Variant(folder, cc=NEWEST_CLANG).passes(ONE_WORKER_COUNT)


MINGW = "x86_64-w64-mingw32"


@contextmanager
def wine(folder, *libraries):
    """The environment for running programs, with a Wine prefix that lasts as long."""
    need("wine", "wineserver")
    runtime = [Path(run(f"{MINGW}-g++-posix", f"-print-file-name={name}").strip()).parent
               for name in ("libwinpthread-1.dll", "libstdc++-6.dll")]
    env = {"WINEPREFIX": str(folder / "wine"), "WINEDEBUG": "-all",
           "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe,winemenubuilder.exe=",
           "WINEPATH": ";".join(map(str, [*libraries, *runtime]))}
    (folder / "wine").mkdir()
    try:
        # Wine's services would keep a program's output open, so they start by themselves.
        run("sh", "-c", "{ wineserver -p && wineboot --init; } >/dev/null 2>&1", env=env)
        yield env
    finally:
        attempt("wineserver", "--kill", env=env)
        attempt("wineserver", "--wait", env=env)


def windows(folder):
    need(f"{MINGW}-gcc-posix", f"{MINGW}-g++-posix")
    # Wine 8 reads no newer format, and the dump's cases look for the names of functions.
    cross = cross_file(folder, "windows", "x86_64", MINGW, "-posix", c_args=["-gdwarf-4"])
    built = build(folder / "build", *cross, "-Dbench=disabled", "-Dwerror=true",
                  targets=["all", "lib/tests/weft-cases.exe"]) / "lib"
    run(f"{MINGW}-gcc-posix", "-O2", "-Wall", "-Wextra", "-Werror",
        ROOT / "bench/windows/claims.c", "-o", folder / "claims.exe")
    cmake = [f"-DCMAKE_C_COMPILER={MINGW}-gcc-posix", "-DCMAKE_SYSTEM_NAME=Windows",
             "-DBUILD_SHARED_LIBS=ON", "-DCMAKE_BUILD_TYPE=Debug"]
    run("cmake", "-G", "Ninja", "-S", ROOT / "lib", "-B", folder / "cmake", *cmake)
    run("cmake", "--build", folder / "cmake")
    declared = declared_functions()
    for library in (built / "libweft.dll", folder / "cmake/libweft.dll"):
        headers = run(f"{MINGW}-objdump", "-p", library)
        exported = set(re.findall(r"^\t\[ *\d+\] (\w+)$", headers, re.M))
        check(exported == declared, f"exported or declared, but not both: {exported ^ declared}")
        check("DLL Name: lib" not in headers, "the DLL needs another of MinGW's")

    with wine(folder, built) as env:
        print(run("wine", built / "tests/weft-cases.exe", *ONE_WORKER_COUNT, env=env))
        for count in (1, 2, 8):
            run("wine", built / "tests/weft-random.exe", 1, 1, count, env=env)
        for program in built.glob("examples/*.exe"):
            run("wine", program, env=env)
        for name in ("groups", "layer"):
            run("wine", built / f"tests/windows/weft-{name}.exe", env=env)
        for way in ("", "-own-runtime", "-static"):
            output = run("wine", built / f"tests/windows/weft-exceptions{way}.exe", 2, env=env)
            check("each job kept its own" in output, "the program ended early")
        output = run("wine", folder / "claims.exe", env=env)
        check("This is Wine" in output and len(re.findall(r"\d \w+ \(\d", output)) == 3,
              f"the claims' program printed:\n{output}")


def debugger(folder, planted):
    need("gdb")
    output = run("gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex", "run",
                 "-ex", "backtrace", "--args", planted, "trap", "wrong")
    frames = re.findall(r"^#\d+ .*", output, re.M)
    check(any("planted_trap" in frame for frame in frames) and "wf_context_entry" in frames[-1]
          and "??" not in "".join(frames) and "Backtrace stopped" not in output,
          f"the backtrace does not end at the fiber's entry:\n{output}")


if __name__ == "__main__":
    main([asan, clang, tsan, valgrind, gcc_lto, clang_lto, hardened, ucontext, aarch64,
          i686, musl, newest_gcc, newest_clang, windows, debugger])
