#!/usr/bin/env python3
"""Build the library another way, and run the cases and random programs on that build.

docs/testing.md lists the variants.
"""

import platform
import re
import shutil

from shell import ROOT, attempt, build, check, main, need, run

PROGRAMS = ["weft-cases", "weft-random", "weft-planted"]
# The two that take most of the time and depend least on how the library was built.
NO_SCALE = ["-scale/*", "-shutdown/thousands*"]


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
        *(tests / "support" / name for name in ["check.c", "jobs.c", "process.c"]),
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
        one_c_file = next(variant.folder.glob("lib/libweft.so*.p/src_mutex.c.o"))
        check(claims_of(one_c_file) == {"IBT", "SHSTK"}, "-fcf-protection had no effect")
        check(variant.claims() == set(), "the library claims what its switch does not support")


def ucontext(folder):
    Variant(folder, "-Dcontext=ucontext", "-Dhwloc=disabled", "-Dbuildtype=debug").passes()


CROSS_FILE = """\
[binaries]
c = {compiler!r}
ar = 'aarch64-linux-gnu-ar'
strip = 'aarch64-linux-gnu-strip'
[built-in options]
c_args = ['-mbranch-protection=standard', '-mno-outline-atomics']
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
"""
QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", "max,pauth-impdef=on"]


def aarch64(folder):
    cc = "aarch64-linux-gnu-gcc"
    need("qemu-aarch64")
    (folder / "cross.ini").write_text(CROSS_FILE.format(compiler=compiler(cc).split()))
    variant = Variant(folder, "--cross-file", folder / "cross.ini", cc=cc, launcher=QEMU,
                      env={"WEFT_TEST_EMULATOR": "qemu"})
    check(variant.claims("aarch64-linux-gnu-") == {"BTI"}, "the library should claim BTI alone")
    # Start files without landing pads, as in Debian 12, switch BTI off for whatever
    # includes them. Linked without them, the library has it enforced.
    library = (variant.folder / "lib/libweft.so").resolve()
    run(cc, "-shared", "-nostartfiles", "-Wl,-z,force-bti,-soname,libweft.so.0",
        "-Wl,--defsym=__dso_handle=0", variant.folder / "merged.o", "-o", library)
    check("BTI" in claims_of(library), "BTI is not enforced")
    variant.passes(workers=(1, 2, 8))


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
          debugger])
