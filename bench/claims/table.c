/* The claims, their measurements and their rules. The rules were fixed before anything was
 * measured: changing one changes the meaning of every published verdict. */
#include "claims/claims.h"

#include "support/fail.h"

#include <math.h>

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define AT_MOST(text, limit)                                                                       \
    {                                                                                              \
        text, -INFINITY, limit                                                                     \
    }
#define AT_LEAST(text, limit)                                                                      \
    {                                                                                              \
        text, limit, INFINITY                                                                      \
    }
#define ABOUT(text, value)                                                                         \
    {                                                                                              \
        "within a factor of 3 of " text, (value) / 3.0, (value)*3.0                                \
    }

static const char *const threads[] = {"threads", NULL};
static const char *const both_fibers[] = {"fibers", "fibers-shared", NULL};
static const char *const graphs[] = {"fork-join", "pipeline", "wavefront", "tree", NULL};
static const char *const fork_join[] = {"fork-join", NULL};
static const char *const wavefront[] = {"wavefront", NULL};

static const char switch_costs[] =
    "A switch costs 10 ns in assembly, 0.5 µs with ucontext and a few µs between threads.";
static const char ping_pong[] = "ping-pong on one core";
static const char dependency_costs[] = "A dependency costs 0.1 µs with fibers, 5 µs with threads.";
static const char ring[] = "core time for a hop in rings where every wait suspends";
static const char ninety_percent[] = "90% efficiency needs 1 µs with fibers, 45 µs with threads.";
static const char cache_effects[] =
    "Cache effects can raise a thread switch tenfold; fibers have none.";
static const char lock_holder[] = "A preempted lock holder delays its waiters by a time slice.";
static const char lock_waits[] =
    "99.9th percentile of lock waits at 4 tasks a core, in time slices";
static const char blocking_pool[] =
    "A blocking pool loses cores, and adding threads does not mend it.";

const claim claim_table[] = {
    {
        .id = "switch",
        .statement = switch_costs,
        .measurement = ping_pong,
        .measure = measure_switch,
        .unit = NANOSECONDS,
        .claimed = "10 ns",
        .claimed_value = 10,
        .rule = AT_MOST("at most 30 ns", 30),
        .subjects = both_fibers,
    },
    {
        .id = "switch",
        .statement = switch_costs,
        .measurement = ping_pong,
        .measure = measure_windows_switch,
        .unit = NANOSECONDS,
        .claimed = "50 ns",
        .claimed_value = 50,
        .rule = ABOUT("50 ns", 50),
        .subjects = NAMES("windows-fibers"),
    },
    {
        .id = "switch",
        .statement = switch_costs,
        .measurement = ping_pong,
        .measure = measure_switch,
        .unit = NANOSECONDS,
        .claimed = "0.5 µs",
        .claimed_value = 500,
        .rule = ABOUT("0.5 µs", 500),
        .subjects = NAMES("ucontext"),
    },
    {
        .id = "switch",
        .statement = switch_costs,
        .measurement = ping_pong,
        .measure = measure_switch,
        .unit = NANOSECONDS,
        .claimed = "a few µs, taken as 3",
        .claimed_value = 3000,
        .rule = {"from 1 to 10 µs", 1000, 10000},
        .subjects = threads,
    },

    {
        .id = "dependency",
        .statement = dependency_costs,
        .measurement = ring,
        .measure = measure_dependency,
        .unit = NANOSECONDS,
        .claimed = "0.1 µs",
        .claimed_value = 100,
        .rule = AT_MOST("at most 0.1 µs", 100),
        .subjects = both_fibers,
    },
    {
        .id = "dependency",
        .statement = dependency_costs,
        .measurement = ring,
        .measure = measure_dependency,
        .unit = NANOSECONDS,
        .claimed = "5 µs",
        .claimed_value = 5000,
        .rule = ABOUT("5 µs", 5000),
        .subjects = threads,
    },

    {
        .id = "g90",
        .statement = ninety_percent,
        .measurement = "g90",
        .measure = measure_g90,
        .unit = NANOSECONDS,
        .claimed = "1 µs",
        .claimed_value = 1000,
        .rule = AT_MOST("at most 1 µs", 1000),
        .subjects = both_fibers,
        .scenarios = graphs,
    },
    {
        .id = "g90",
        .statement = ninety_percent,
        .measurement = "g90",
        .measure = measure_g90,
        .unit = NANOSECONDS,
        .claimed = "45 µs",
        .claimed_value = 45000,
        .rule = ABOUT("45 µs", 45000),
        .subjects = threads,
        .scenarios = NAMES("fork-join", "pipeline", "wavefront"),
    },

    {
        .id = "model",
        .statement = "Efficiency follows g/(g+c).",
        .measurement = "largest distance of a point from the one-parameter fit",
        .measure = measure_model_error,
        .unit = EFFICIENCY,
        .claimed = "one c for all g",
        .claimed_value = NAN,
        .rule = AT_MOST("no point is off by more than 0.05", 0.05),
        .scenarios = graphs,
    },

    {
        .id = "thread-creation",
        .statement = "A thread per task is far too expensive.",
        .measurement = "its c over pool's, at g = 10 µs",
        .measure = measure_thread_per_task,
        .unit = RATIO,
        .claimed = "far more than a pool",
        .claimed_value = NAN,
        .rule = AT_LEAST("at least 3", 3),
        .subjects = NAMES("thread-per-task"),
        .scenarios = fork_join,
    },

    {
        .id = "cache",
        .statement = cache_effects,
        .measurement = "a hand-off at the worst working set over one with none",
        .measure = measure_cache_threads,
        .unit = RATIO,
        .claimed = "10 times",
        .claimed_value = 10,
        .rule = AT_LEAST("at least 10 at some size", 10),
        .subjects = threads,
    },
    {
        .id = "cache",
        .statement = cache_effects,
        .measurement = "a hand-off over that of threads, at their worst working set",
        .measure = measure_cache_fibers,
        .unit = RATIO,
        .claimed = "none",
        .claimed_value = NAN,
        .rule = AT_MOST("under 0.1", 0.1),
        .subjects = both_fibers,
    },

    {
        .id = "wake",
        .statement = "Waking an idle core adds latency.",
        .measurement = "median wake-up after 1 ms idle over a hand-off on one core",
        .measure = measure_wake,
        .unit = RATIO,
        .claimed = "more than on one core",
        .claimed_value = NAN,
        .rule = AT_LEAST("at least 1.5", 1.5),
        .subjects = threads,
        .needs_two_cpus = true,
    },

    {
        .id = "time-slice",
        .statement = "A time slice is about 3 ms.",
        .measurement = "gaps seen by two busy threads on one core",
        .measure = measure_time_slice,
        .unit = NANOSECONDS,
        .claimed = "3 ms",
        .claimed_value = 3e6,
        .rule = ABOUT("3 ms", 3e6),
        .subjects = threads,
    },

    {
        .id = "spinning",
        .statement = "Spinning fails with more threads than cores.",
        .measurement = "efficiency at 2 threads a core over that at 1, at g = 10 µs",
        .measure = measure_spinning,
        .unit = RATIO,
        .claimed = "it fails",
        .claimed_value = NAN,
        .rule = AT_MOST("under 0.5", 0.5),
        .subjects = threads,
    },

    {
        .id = "lock-holder",
        .statement = lock_holder,
        .measurement = lock_waits,
        .measure = measure_lock_wait,
        .unit = RATIO,
        .claimed = "1 slice",
        .claimed_value = 1,
        .rule = AT_LEAST("over a third", 1 / 3.0),
        .subjects = threads,
    },
    {
        .id = "lock-holder",
        .statement = lock_holder,
        .measurement = lock_waits,
        .measure = measure_lock_wait,
        .unit = RATIO,
        .claimed = "no such delay",
        .claimed_value = NAN,
        .rule = AT_MOST("under a third", 1 / 3.0),
        .subjects = both_fibers,
    },

    {
        .id = "blocking-pool",
        .statement = blocking_pool,
        .measurement = "efficiency of the fibers minus that of pool, at g = 10 µs",
        .measure = measure_pool_loss,
        .unit = EFFICIENCY,
        .claimed = "it loses cores",
        .claimed_value = NAN,
        .rule = AT_LEAST("at least 0.1", 0.1),
        .subjects = both_fibers,
        .scenarios = wavefront,
        .needs_two_cpus = true,
    },
    {
        .id = "elastic-pool",
        .statement = blocking_pool,
        .measurement = "efficiency of the fibers minus that of pool-elastic, at g = 10 µs",
        .measure = measure_elastic_loss,
        .unit = EFFICIENCY,
        .claimed = "it is not mended",
        .claimed_value = NAN,
        .rule = AT_LEAST("at least 0.1", 0.1),
        .subjects = both_fibers,
        .scenarios = wavefront,
        .needs_two_cpus = true,
    },

    {
        .id = "no-kernel",
        .statement = "Fibers make no system call per dependency; nor do callbacks and coroutines.",
        .measurement = "futex calls or kernel switches, whichever are more, at g = 1 µs",
        .measure = measure_kernel_entries,
        .unit = PER_SEGMENT,
        .claimed = "none",
        .claimed_value = NAN,
        .rule = AT_MOST("under 0.01 per segment", 0.01),
        .subjects = NAMES("fibers", "fibers-shared", "callbacks", "coroutines"),
        .scenarios = graphs,
    },

    {
        .id = "priorities",
        .statement = "Priorities that favour the critical path help.",
        .measurement = "how much sooner a chain and the bulk work beside it end",
        .measure = measure_priorities,
        .unit = SHARE,
        .claimed = "sooner",
        .claimed_value = NAN,
        .rule = AT_LEAST("at least 5%", 0.05),
        .subjects = both_fibers,
        .needs_two_cpus = true,
    },

    {
        .id = "stack",
        .statement = "A reserved stack costs only the pages used.",
        .measurement = "resident bytes for a blocked task over its stack's reserve",
        .measure = measure_resident,
        .unit = SHARE,
        .claimed = "the pages used",
        .claimed_value = NAN,
        .rule = AT_MOST("under 10%", 0.1),
        .subjects = NAMES("fibers", "fibers-shared", "threads"),
    },

    {
        .id = "coarse",
        .statement = "Coarse, independent work does as well on threads.",
        .measurement = "efficiency of the fibers minus that of pool, at g = 1 ms",
        .measure = measure_coarse_gap,
        .unit = EFFICIENCY,
        .claimed = "no difference",
        .claimed_value = NAN,
        .rule = {"within 0.03", -0.03, 0.03},
        .subjects = both_fibers,
        .scenarios = fork_join,
    },
};

const size_t claim_count = COUNT_OF(claim_table);
