/* The claims, their measurements and their rules. The rules were fixed before anything was
 * measured: changing one changes the meaning of every published verdict. */
#include "analysis/claims.h"

/* clang-format off */
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define UP_TO(text, limit) {text, -INFINITY, limit}
#define FROM(text, limit) {text, limit, INFINITY}
#define ABOUT(text, value) {"within a factor of 3 of " text, (value) / 3.0, (value) * 3.0}

#define THREADS NAMES("threads")
#define FIBERS NAMES("fibers", "fibers-shared")
#define EVERY_EXECUTOR NULL
#define GRAPHS NAMES("fork-join", "pipeline", "wavefront", "tree")
#define NO_GRAPH NULL

static const char ping_pong[] = "ping-pong on one core";
static const char ring[] = "core time for a hop in rings where every wait suspends";
static const char lock_waits[] = "99.9th percentile of lock waits at 4 tasks a core, in time slices";

/* A text has at most 68 characters, to fit its line of the answer. */
const claim claim_table[] = {
    {"switch", "A switch costs 10 ns; with ucontext 0.5 µs; in the kernel a few µs.", false, {
        {ping_pong, measure_switch, NANOSECONDS,
         "10 ns", 10, UP_TO("at most 30 ns", 30), FIBERS, NO_GRAPH},
        {ping_pong, measure_windows_switch, NANOSECONDS,
         "50 ns", 50, ABOUT("50 ns", 50), NAMES("windows-fibers"), NO_GRAPH},
        {ping_pong, measure_switch, NANOSECONDS,
         "0.5 µs", 500, ABOUT("0.5 µs", 500), NAMES("ucontext"), NO_GRAPH},
        {ping_pong, measure_switch, NANOSECONDS,
         "a few µs, taken as 3", 3000, {"from 1 to 10 µs", 1000, 10000}, THREADS, NO_GRAPH}}},

    {"dependency", "A dependency costs 0.1 µs with fibers, 5 µs with threads.", false, {
        {ring, measure_dependency, NANOSECONDS,
         "0.1 µs", 100, UP_TO("at most 0.1 µs", 100), FIBERS, NO_GRAPH},
        {ring, measure_dependency, NANOSECONDS,
         "5 µs", 5000, ABOUT("5 µs", 5000), THREADS, NO_GRAPH}}},

    {"g90", "90% efficiency needs 1 µs with fibers, 45 µs with threads.", false, {
        {"g90", measure_g90, NANOSECONDS,
         "1 µs", 1000, UP_TO("at most 1 µs", 1000), FIBERS, GRAPHS},
        {"g90", measure_g90, NANOSECONDS,
         "45 µs", 45000, ABOUT("45 µs", 45000), THREADS,
         NAMES("fork-join", "pipeline", "wavefront")}}},

    {"model", "Efficiency follows g/(g+c).", false, {
        {"largest distance of a point from the one-parameter fit", measure_model_error, EFFICIENCY,
         "one c for all g", 0, UP_TO("no point is off by more than 0.05", FIT_TOLERANCE),
         EVERY_EXECUTOR, GRAPHS}}},

    {"thread-creation", "A thread per task is far too expensive.", false, {
        {"its c over pool's, at g = 10 µs", measure_thread_per_task, RATIO,
         "far more than a pool", 0, FROM("at least 3", 3),
         NAMES("thread-per-task"), NAMES("fork-join")}}},

    {"cache", "Cache effects can raise a thread switch tenfold; fibers have none.", false, {
        {"a hand-off at the worst working set over one with none", measure_cache_threads, RATIO,
         "10 times", 10, FROM("at least 10 at some size", 10), THREADS, NO_GRAPH},
        {"a hand-off over that of threads, at their worst working set", measure_cache_fibers, RATIO,
         "none", 0, UP_TO("under 0.1", 0.1), FIBERS, NO_GRAPH}}},

    {"wake", "Waking an idle core adds latency.", true, {
        {"median wake-up after 1 ms idle over a hand-off on one core", measure_wake, RATIO,
         "more than on one core", 0, FROM("at least 1.5", 1.5), THREADS, NO_GRAPH}}},

    {"time-slice", "A time slice is about 3 ms.", false, {
        {"gaps seen by two busy threads on one core", measure_time_slice, NANOSECONDS,
         "3 ms", 3e6, ABOUT("3 ms", 3e6), THREADS, NO_GRAPH}}},

    {"spinning", "Spinning fails with more threads than cores.", false, {
        {"efficiency at 2 threads a core over that at 1, at g = 10 µs", measure_spinning, RATIO,
         "it fails", 0, UP_TO("under 0.5", 0.5), THREADS, NO_GRAPH}}},

    {"lock-holder", "A preempted lock holder delays its waiters by a time slice.", false, {
        {lock_waits, measure_lock_wait, RATIO,
         "1 slice", 1, FROM("over a third", 1 / 3.0), THREADS, NO_GRAPH},
        {lock_waits, measure_lock_wait, RATIO,
         "no such delay", 0, UP_TO("under a third", 1 / 3.0), FIBERS, NO_GRAPH}}},

    {"blocking-pool", "A blocking pool loses cores.", true, {
        {"efficiency of the fibers minus that of pool, at g = 10 µs", measure_pool_loss, EFFICIENCY,
         "it loses cores", 0, FROM("at least 0.1", 0.1), FIBERS, NAMES("wavefront")}}},

    {"elastic-pool", "Adding threads does not mend a blocking pool.", true, {
        {"efficiency of the fibers minus that of pool-elastic, at g = 10 µs",
         measure_elastic_loss, EFFICIENCY,
         "it is not mended", 0, FROM("at least 0.1", 0.1), FIBERS, NAMES("wavefront")}}},

    {"no-kernel", "Fibers, callbacks and coroutines make no system call per dependency.", false, {
        {"futex calls or kernel switches, whichever are more, at g = 1 µs",
         measure_kernel_entries, PER_SEGMENT,
         "none", 0, UP_TO("under 0.01 per segment", 0.01),
         NAMES("fibers", "fibers-shared", "callbacks", "coroutines"), GRAPHS}}},

    {"priorities", "Priorities that favour the critical path help.", true, {
        {"how much sooner a chain and the bulk work beside it end", measure_priorities, SHARE,
         "sooner", 0, FROM("at least 5%", 0.05), FIBERS, NO_GRAPH}}},

    {"stack", "A reserved stack costs only the pages used.", false, {
        {"resident bytes for a blocked task over its stack's reserve", measure_resident, SHARE,
         "the pages used", 0, UP_TO("under 10%", 0.1),
         NAMES("fibers", "fibers-shared", "threads"), NO_GRAPH}}},

    {"coarse", "Coarse, independent work does as well on threads.", false, {
        {"efficiency of the fibers minus that of pool, at g = 1 ms", measure_coarse_gap, EFFICIENCY,
         "no difference", 0, {"within 0.03", -0.03, 0.03}, FIBERS, NAMES("fork-join")}}},
};
/* clang-format on */

const size_t claim_count = COUNT_OF(claim_table);
