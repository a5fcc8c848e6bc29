"""One colour and one marker for each executor, in every plot."""

import zlib
from typing import NamedTuple

from .summary import Record


class Look(NamedTuple):
    colour: str
    marker: str


INK = "#222222"
GREY = "#6b6b6b"
PALE = "#d9d9d9"
LOSS = "#f5f0ea"  # behind the values that are worse than what they are compared with

# Lines that are no measurement.
MODEL: Record = {"linestyle": (0, (1, 1.2)), "linewidth": 0.9, "zorder": 3.5}
CLAIMED: Record = {"color": PALE, "linewidth": 3, "zorder": 1, "solid_capstyle": "butt"}
CEILING: Record = {"color": "#999999", "linewidth": 0.7, "linestyle": "dashdot", "zorder": 1.5}
GUIDE: Record = {"color": INK, "linewidth": 0.5, "linestyle": (0, (5, 3)), "zorder": 1.5}

# Okabe and Ito's colours, then Paul Tol's. No palette keeps so many apart for every reader,
# so each executor also has a marker of its own, and a crowded plot keeps to the main ones.
MAIN = {
    "fibers": Look("#0072b2", "o"),
    "threads": Look("#d55e00", "s"),
    "pool": Look("#e69f00", "D"),
    "pool-spin": Look("#009e73", "v"),
    "threads-spin": Look("#333333", "^"),
}
EXECUTORS = MAIN | {
    "callbacks": Look("#117733", "H"),
    "fibers-shared": Look("#56b4e9", "h"),
    "coroutines": Look("#cc79a7", "<"),
    "pool-elastic": Look("#999933", "d"),
    "thread-per-task": Look("#882255", ">"),
    "tbb": Look("#332288", "P"),
    "openmp": Look("#cc6677", "X"),
    "boost-fiber": Look("#8c510a", "p"),
    "go": Look("#44aa99", "*"),
    "rayon": Look("#aa4499", "x"),
    "java": Look("#997700", "+"),
}

ABOUT = {
    "fibers": "libweft jobs that wait",
    "callbacks": "libweft jobs that never wait",
    "threads": "a thread per stage or branch, asleep while it waits",
    "pool": "a thread per core, with tasks that block",
    "pool-spin": "the same pool, but idle threads spin for a while, as those of fibers do",
    "threads-spin": "a thread per core that spins, with the work dealt out by hand",
    "fibers-shared": "fibers on shared, locked queues",
    "coroutines": "stackless C++20 coroutines on libweft",
    "pool-elastic": "a pool that adds threads when tasks block",
    "thread-per-task": "a new thread for each task",
    "tbb": "oneTBB",
    "openmp": "OpenMP",
    "boost-fiber": "Boost.Fiber",
    "go": "goroutines",
    "rayon": "Rust's rayon",
    "java": "virtual threads",
}

SPARE_COLOURS = ("#ee3377", "#225555", "#777777", "#6699cc", "#661100")
SPARE_MARKERS = ("1", "2", "3", "4", "|")


def look(executor: str) -> Look:
    """A user's own executor gets a look from its name, so that too is the same everywhere."""
    if executor in EXECUTORS:
        return EXECUTORS[executor]
    code = zlib.crc32(executor.encode())
    return Look(SPARE_COLOURS[code % len(SPARE_COLOURS)], SPARE_MARKERS[code % len(SPARE_MARKERS)])


def layer(executor: str) -> float:
    """The z-order: the two that the comparison is about lie on top."""
    return {"fibers": 5, "threads": 4}.get(executor, 3)
