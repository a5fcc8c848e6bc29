"""gdb commands for programs on libweft: `weft jobs`, `weft fiber` and `weft gcore`.

They never change the process. lib/src/debug/debugger.c tells them where to look.
"""

from __future__ import annotations

import json
import os
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO

import gdb
from gdb import unwinder

FOREVER = 2**63 - 1
RED_ZONE = 128
PT_LOAD = 1


def read(address: int, size: int, signed: bool = False) -> int:
    kind = gdb.selected_inferior().architecture().integer_type(8 * size, signed)
    return int(gdb.Value(address).cast(kind.pointer()).dereference())


def pointer_size() -> int:
    return int(gdb.lookup_type("char").pointer().sizeof)


def read_word(address: int) -> int:
    return read(address, pointer_size())


def read_text(address: int) -> str:
    text = gdb.Value(address).cast(gdb.lookup_type("char").pointer())
    return str(text.string("utf-8", "replace"))


def quote(text: str) -> str:
    """A name must not reach the terminal as control characters, nor fail in a plain locale."""
    plain = gdb.host_charset() != "UTF-8"
    quoted = json.dumps(text, ensure_ascii=plain)
    return re.sub("[\x7f-\x9f]", lambda match: f"\\u{ord(match[0]):04x}", quoted)


class Library:
    """One copy of libweft in the process."""

    def __init__(self, section: int) -> None:
        word = pointer_size()
        self.newest = read_word(section + word)
        self.offsets: dict[str, int] = {}
        entry = read_word(section)
        while read_word(entry):
            self.offsets[read_text(read_word(entry))] = read_word(entry + word)
            entry += 2 * word

    def word(self, address: int, field: str) -> int:
        return read_word(address + self.offsets[field])

    def int64(self, address: int, field: str) -> int:
        return read(address + self.offsets[field], 8, signed=True)

    def chain(self, address: int, link: str) -> Iterator[int]:
        seen = set()  # a crashed program's lists may be damaged
        while address and address not in seen:
            seen.add(address)
            yield address
            address = self.word(address, link)


@dataclass
class Fiber:
    library: Library
    address: int

    def number(self) -> int:
        return self.library.int64(self.address, "fiber.id")

    def jobs(self) -> list[int]:
        """Innermost first."""
        return list(self.library.chain(self.library.word(self.address, "fiber.job"), "job.outer"))

    def bottom(self) -> int:
        return self.library.word(self.address, "fiber.bottom")

    def is_suspended(self) -> bool:
        occupied = read(self.address + self.library.offsets["fiber.occupied"], 1)
        return not occupied and bool(self.jobs())

    def worker(self) -> int:
        worker = self.library.word(self.address, "fiber.worker")
        return read(worker + self.library.offsets["worker_head.index"], 2)

    def registers(self) -> dict[str, int]:
        return {name[1:]: self.library.word(self.address, name)
                for name in self.library.offsets if name.startswith("$")}

    def title(self, job: int) -> str:
        name = self.library.word(job, "job.name")
        try:
            text = quote(read_text(name)) if name else "(no name)"
        except gdb.MemoryError:
            text = "(unreadable name)"
        return f"job {text} on fiber {self.number()}"


def schedulers() -> dict[int, list[Fiber]]:
    """Each scheduler's fibers, oldest scheduler first."""
    if gdb.selected_thread() is None:
        raise gdb.GdbError("weft: there is no process and no core file")
    files = gdb.execute("info files", to_string=True) or ""
    sections = sorted(set(re.findall(r"(0x[0-9a-f]+) - \S+ is \.weft_debug\b", files)))
    if not sections:
        raise gdb.GdbError("weft: libweft is not loaded, or gdb has not found its file")
    found = {}
    for section in sections:
        library = Library(int(section, 16))
        for observers in reversed([*library.chain(library.newest, "observers.older")]):
            scheduler = library.word(observers, "observers.scheduler")
            newest = library.word(library.word(observers, "observers.stacks"), "stacks.newest")
            fibers = [Fiber(library, address) for address in library.chain(newest, "fiber.older")]
            if not all(fiber.bottom() for fiber in fibers):
                raise gdb.GdbError('weft: the stacks are missing, as in a core file from "gcore", '
                                   'which stops at their guards. Write it with "weft gcore".')
            found[scheduler] = fibers
    return found


def describe_wait(fiber: Fiber, owners: dict[int, Fiber]) -> str:
    library = fiber.library
    waiter = library.word(fiber.address, "fiber.waiter")
    if not waiter:
        return "is ready to go on"
    call = read_text(library.word(waiter, "waiter.call"))
    subject = library.word(waiter, "waiter.object")
    text = f"waits in {call}" + (f" on {subject:#x}" if subject else "")
    if call.startswith(("weft_wait", "weft_for", "weft_join")):
        at_most = ~library.int64(waiter, "waiter.by_value.key")
        changes, kicks, ends = (library.int64(subject, f"weft_counter.{field}")
                                for field in ("changes_", "own_kicks_", "own_ends_"))
        count = (changes + kicks - ends + 2**63) % 2**64 - 2**63  # they wrap
        text += f" for at most {at_most}; the count is {count}"
    elif call.startswith("weft_progress"):
        wanted = library.int64(waiter, "waiter.by_value.key") + 2**63
        text += f" for {wanted}; the number is {read(subject, 8)}"
    elif call.startswith("weft_mutex_lock"):
        owner = library.word(subject, "weft_mutex.owner_") & ~1  # less its contended bit
        holder = owners[owner].title(owner) if owner in owners else "a thread or an ended job"
        text += f", held by {holder}" if owner else ", which is free"
    if library.int64(waiter, "waiter.timer.key") != FOREVER:
        text += ", with a deadline"
    return text


@dataclass
class FrameId:
    sp: gdb.Value
    pc: gdb.Value


class FiberUnwinder(unwinder.Unwinder):  # type: ignore[name-defined]
    """Makes a fiber look like the caller of the thread's innermost frame.

    Setting the thread's registers instead would put a live process at risk, and a core file
    does not allow it.
    """

    def __init__(self) -> None:
        super().__init__("weft")
        self.registers: dict[str, int] = {}
        self.innermost = (0, 0)

    def __call__(self, frame: Any) -> Any:
        if not self.registers or position(frame) != self.innermost:
            return None
        pc = frame.read_register("pc")
        # gdb gives up at a caller whose stack lies below its callee's.
        info = frame.create_unwind_info(FrameId(gdb.Value(1).cast(pc.type), pc))
        for name, value in self.registers.items():
            info.add_saved_register(name, gdb.Value(value).cast(frame.read_register(name).type))
        return info


def position(frame: Any) -> tuple[int, int]:
    return int(frame.read_register("sp")), int(frame.read_register("pc"))


UNWINDER = FiberUnwinder()


@contextmanager
def frames_of(fiber: Fiber) -> Iterator[list[gdb.Frame]]:
    """Innermost first; empty on a target whose saved registers the library does not name."""
    selected = gdb.selected_frame().level()
    UNWINDER.innermost = position(gdb.newest_frame())
    UNWINDER.registers = fiber.registers()
    gdb.invalidate_cached_frames()
    try:
        frames = []
        frame = gdb.newest_frame() if UNWINDER.registers else None
        while frame is not None:
            if position(frame) != UNWINDER.innermost:
                frames.append(frame)
            frame = frame.older()
        yield frames
    finally:
        UNWINDER.registers = {}
        gdb.invalidate_cached_frames()
        gdb.execute(f"select-frame level {selected}")


def describe_frame(frame: gdb.Frame) -> str:
    line = frame.find_sal()
    if line.symtab is not None:
        return f"{frame.name() or '??'} at {line.symtab.filename}:{line.line}"
    file = gdb.solib_name(frame.pc()) or gdb.current_progspace().filename
    return f"{frame.name() or '??'} ({frame.pc():#x} in {file})"


def print_fiber(fiber: Fiber, owners: dict[int, Fiber], backtrace: bool) -> None:
    innermost, *outer = fiber.jobs()
    try:
        wait = describe_wait(fiber, owners)
    except gdb.MemoryError as error:
        wait = f"waits on something unreadable ({error})"
    print(fiber.title(innermost), wait)
    for job in outer:
        print(fiber.title(job), "waits for the job above, which its wait runs")
    if backtrace:
        with frames_of(fiber) as frames:
            for level, frame in enumerate(frames):
                print(f"    #{level} {describe_frame(frame)}")


class Weft(gdb.Command):
    """Inspect the jobs of a program that uses libweft."""

    def __init__(self) -> None:
        super().__init__("weft", gdb.COMMAND_STACK, prefix=True)


class Jobs(gdb.Command):
    """List each suspended job with its name, what it waits for and its backtrace.
    Usage: weft jobs [-brief]
    -brief leaves out the backtraces. For running jobs, use "thread apply all backtrace"."""

    def __init__(self) -> None:
        super().__init__("weft jobs", gdb.COMMAND_STACK)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument.strip() not in ("", "-brief"):
            raise gdb.GdbError("usage: weft jobs [-brief]")
        found = schedulers()
        if not found:
            print("weft: the process has no scheduler")
        owners = {job: fiber for fibers in found.values() for fiber in fibers
                  for job in fiber.jobs()}
        for index, (scheduler, fibers) in enumerate(found.items()):
            suspended = [fiber for fiber in fibers if fiber.is_suspended()]
            count = sum(len(fiber.jobs()) for fiber in suspended)
            print(f"weft: {count} suspended job{'' if count == 1 else 's'} "
                  f"in scheduler {index} ({scheduler:#x})")
            for fiber in suspended:
                print_fiber(fiber, owners, backtrace=not argument.strip())
            for fiber in fibers:
                if fiber.jobs() and not fiber.is_suspended():
                    print(f"worker {fiber.worker()} is inside {fiber.title(fiber.jobs()[0])}")


class OnFiber(gdb.Command):
    """Run a command in one frame of a suspended job, such as "info locals" or "print x".
    Usage: weft fiber [SCHEDULER.]FIBER FRAME COMMAND
    The numbers are those that "weft jobs" prints. SCHEDULER is 0 unless given."""

    def __init__(self) -> None:
        super().__init__("weft fiber", gdb.COMMAND_STACK)

    def invoke(self, argument: str, from_tty: bool) -> None:
        match = re.fullmatch(r"\s*(?:(\d+)\.)?(\d+)\s+#?(\d+)\s+(\S.*)", argument)
        if not match:
            raise gdb.GdbError("usage: weft fiber [SCHEDULER.]FIBER FRAME COMMAND")
        scheduler, number, level = (int(group or 0) for group in match.groups()[:3])
        fibers = dict(enumerate(schedulers().values())).get(scheduler, [])
        fiber = next((f for f in fibers if f.number() == number and f.is_suspended()), None)
        if fiber is None:
            raise gdb.GdbError(f"weft: scheduler {scheduler} has no suspended fiber {number}")
        with frames_of(fiber) as frames:
            if level >= len(frames):
                raise gdb.GdbError(f"weft: fiber {number} has only {len(frames)} frames")
            frames[level].select()
            try:
                gdb.execute(match[4])
            except gdb.error as error:
                raise gdb.GdbError(str(error)) from None


def stack_pointers() -> list[int]:
    selected = gdb.selected_thread()
    pointers = []
    for thread in gdb.selected_inferior().threads():
        thread.switch()
        pointers.append(position(gdb.newest_frame())[0])
    selected.switch()
    return pointers


def stack_in_use(fiber: Fiber, threads: list[int]) -> range:
    registers = fiber.registers()
    bottom = fiber.bottom()
    pointers = [registers.get("rsp", registers.get("sp", bottom)), *threads]
    lowest = min(pointer for pointer in pointers if bottom <= pointer <= fiber.address)
    return range(max(bottom, lowest - RED_ZONE), fiber.address + fiber.library.offsets["fiber.end"])


def segments_of(core: BinaryIO) -> dict[range, int]:
    """The addresses that each segment of a 64-bit ELF file holds, and its offset."""
    header = core.read(64)
    order = "<" if header[5] == 1 else ">"
    table, size, count = struct.unpack_from(order + "Q14xHH", header, 32)
    core.seek(table)
    entries = [struct.unpack_from(order + "I4xQQ8xQ", core.read(size)) for _ in range(count)]
    return {range(address, address + length): offset
            for kind, offset, address, length in entries if kind == PT_LOAD}


class Gcore(gdb.Command):
    """Write a core file that has the stacks of all jobs.
    Usage: weft gcore FILE
    "gcore" alone gives up on a mapping at its first guard region (Linux 6.13 and later)."""

    def __init__(self) -> None:
        super().__init__("weft gcore", gdb.COMMAND_FILES, gdb.COMPLETE_FILENAME)

    def invoke(self, argument: str, from_tty: bool) -> None:
        path = os.path.expanduser(argument.strip())
        if not path:
            raise gdb.GdbError("usage: weft gcore FILE")
        fibers = [fiber for fibers in schedulers().values() for fiber in fibers]
        if pointer_size() != 8:
            raise gdb.GdbError("weft: this command knows only 64-bit core files")
        threads = stack_pointers()
        try:
            gdb.execute(f"gcore {path}")
            with open(path, "r+b") as core:
                segments = segments_of(core)
                for stack in (stack_in_use(fiber, threads) for fiber in fibers):
                    segment = next(s for s in segments if stack.start in s)
                    core.seek(segments[segment] + stack.start - segment.start)
                    core.write(gdb.selected_inferior().read_memory(stack.start, len(stack)))
        except (gdb.error, OSError) as error:
            raise gdb.GdbError(f"weft: {error}") from None


unwinder.register_unwinder(None, UNWINDER, replace=True)
Weft()
Jobs()
OnFiber()
Gcore()
