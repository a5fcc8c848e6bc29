#include "runner/operations.h"

#include "support/cores.h"

#include <stdio.h>
#include <string.h>

#define ROW(name, family, what, cores, parties, parameter, min_count, flags)                       \
    {                                                                                              \
        name, family, what, cores, parties, parameter, min_count, flags                            \
    }
#define PLAIN(name, cores, parties, what) ROW(name, name, what, cores, parties, 0, 1, 0)
#define SWITCH(name, family, depth)                                                                \
    ROW(name, family, "one switch, with the calls and returns of depth " #depth, 1, 1, depth, 1, 0)
#define HANDOFF(primitive, words)                                                                  \
    PLAIN("handoff-" primitive, 1, 2, "hand-off on one core through " words)
#define LOOP(label, indices)                                                                       \
    ROW("for-" label, "for", "a parallel loop over " #indices " cheap indices", 2, 1, indices, 2, 0)
#define KERNEL(name, size, what) ROW(name, name, what, 2, 1, size, 1, FEWER_CORES_DO)
#define LOADED(name, sleep_ns, what)                                                               \
    ROW("loaded-" name, "loaded-" name, what, 2, 1, sleep_ns, 11, ONCE | DELAYS)
#define WAKE(label, idle_ns)                                                                       \
    ROW("wake-" label, "idle", "from a signal until a waiter that was idle for " label " runs", 2, \
        2, idle_ns, 4, FOR_CLAIMS | DELAYS | KEEP_DELAYS)
#define INDIRECT(label, bytes, passes)                                                             \
    ROW("indirect-" label, "indirect", "what switching adds with a working set of " label, 1, 2,   \
        bytes, passes, FOR_CLAIMS)
#define KIB(n) INDIRECT(#n "KiB", (int64_t)(n) << 10, 1)
/* Even the largest need their warm-up: first passes are slow, and would count against switching. */
#define MIB(n) INDIRECT(#n "MiB", (int64_t)(n) << 20, (n) < 64 ? 256 / (n) : 4)
#define SPINNING(threads)                                                                          \
    ROW("spinning-" #threads, "spinning", "efficiency of pure spinning, " #threads " to a core",   \
        EVERY_CORE, threads, 10000, 3, FOR_CLAIMS | PER_CORE)
#define ACROSS(label, distance, where)                                                             \
    ROW("cache-line-" label, "cache-line", "a cache line to " where, 2, 2, 0, 1,                   \
        AT_DISTANCE(distance)),                                                                    \
        ROW("handoff-" label, "handoff-cross-core", "hand-off to a task on " where, 2, 2, 0, 1,    \
            APART | AT_DISTANCE(distance)),                                                        \
        ROW("thread-wake-" label, "thread-wake",                                                   \
            "from a signal until a thread asleep on " where " runs", 2, 2, 20000, 16,              \
            DELAYS | AT_DISTANCE(distance))

const struct operation operations[] = {
    SWITCH("switch", "switch", 1),
    SWITCH("switch-depth-4", "deep-switch", 4),
    SWITCH("switch-depth-16", "deep-switch", 16),

    PLAIN("kick-wait", 1, 1, "kick an empty job and wait for it, one worker"),
    PLAIN("kick-wait-idle-peer", 2, 1, "kick an empty job and wait for it, beside an idle worker"),
    ROW("start-awake", "start", "until a job starts while its kicker computes on, every 2 µs", 2, 1,
        2000, 16, DELAYS),
    ROW("start-asleep", "late-start", "until a job starts while its kicker computes on, every 2 ms",
        2, 1, 2000000, 5, DELAYS),
    PLAIN("batch", 2, 1, "one of 1000 empty jobs that are kicked at once and joined"),
    LOOP("10", 10),
    LOOP("100", 100),
    LOOP("1k", 1000),
    LOOP("10k", 10000),
    LOOP("100k", 100000),
    LOOP("1M", 1000000),
    LOOP("10M", 10000000),
    PLAIN("yield", 1, 2, "a yield to one other task"),

    HANDOFF("counter", "a counter"),
    HANDOFF("event", "an event"),
    HANDOFF("semaphore", "a semaphore"),
    HANDOFF("mutex", "a mutex"),
    HANDOFF("cond", "a condition variable"),
    HANDOFF("barrier", "a barrier"),
    HANDOFF("channel", "a channel"),
    HANDOFF("deadline", "a semaphore, with a deadline that is never reached"),
    ROW("handoff-cross-core", "handoff-cross-core", "hand-off between tasks held on two cores", 2,
        2, 0, 1, APART),
    ROW("handoff-sleeping", "wake", "from a signal until a waiter that was idle for 2 ms runs", 2,
        2, 2000000, 5, DELAYS),

    PLAIN("mutex-free", 1, 1, "lock and unlock with no contention"),
    PLAIN("mutex-contended", 2, 2, "lock, unlock and 100 additions, on two cores at once"),
    PLAIN("cond-free", 1, 1, "signal a condition variable that has no waiter"),
    PLAIN("semaphore-free", 1, 1, "release and acquire with no waiter"),
    PLAIN("channel-free", 1, 1, "send and receive 8 bytes with no waiter"),
    PLAIN("channel-stream", 2, 2, "one item from a producer to a consumer, through 64 slots"),
    ROW("timer", "timer", "how late a sleep of 100 µs ends", 1, 1, 100000, 8, DELAYS),
    PLAIN("scratch", 1, 1, "one of 8 allocations of 64 bytes, with its share of their release"),
    ROW("submit", "submit", "a plain thread submits a job and sees it run", 2, 1, 1, 1, 0),
    ROW("submit-burst", "submit", "one of 1000 jobs that a plain thread submits in a row", 2, 1,
        1000, 1, 0),
    ROW("create-destroy", "create-destroy", "start two workers, run a job on the second, stop", 2,
        1, 0, 2, 0),

    KERNEL("fib", 25, "one fork of fib(25)"),
    KERNEL("skynet", 5, "one node of a tree of tens with 100,000 leaves"),
    KERNEL("unbalanced-tree", 1000, "one node of an unbalanced tree search"),
    KERNEL("queens", 10, "one node of the search for 10 queens"),
    ROW("senders-1", "senders", "one item from one sender, through 1024 slots", 2, 2, 1, 1, 0),
    ROW("senders-4", "senders", "one item from one of four senders, through 1024 slots", 2, 5, 4, 1,
        0),

    LOADED("wake", 0, "from a signal until its waiter runs, among jobs of 100 µs"),
    LOADED("timer", 1000000, "how late a sleep of 1 ms ends, among jobs of 100 µs"),
    LOADED("submit", 0, "until a submitted job starts, among jobs of 100 µs"),
    ROW("frames", "frames", "the longest frame of 1 ms of work, beside background jobs of 20 ms", 2,
        1, 0, 40, ONCE),

    ROW("thread-wake", "thread-wake", "from a signal until a thread asleep on another core runs", 2,
        2, 20000, 16, DELAYS),
    PLAIN("cache-line", 2, 2, "a cache line from one core to another"),
    ACROSS("sibling", SMT_SIBLING, "an SMT sibling"),
    ACROSS("shared-cache", SHARED_CACHE, "a core that shares a cache"),
    ACROSS("other-cache", OTHER_CACHE, "a core with another cache"),
    ACROSS("other-socket", OTHER_SOCKET, "another socket"),
    ACROSS("other-kind", OTHER_KIND, "another kind of core"),
    ROW("time-slice", "time-slice", "how long a busy thread keeps a core from another", 1, 2, 0, 6,
        ONCE | DELAYS),

    /* Two rings of 8 tasks for each core. */
    ROW("ring", "ring", "core time for one dependency that suspends", EVERY_CORE, 16, 8, 400,
        FOR_CLAIMS | PER_CORE),
    INDIRECT("0", 0, 1),
    KIB(4),
    KIB(8),
    KIB(16),
    KIB(32),
    KIB(64),
    KIB(128),
    KIB(256),
    KIB(512),
    MIB(1),
    MIB(2),
    MIB(4),
    MIB(8),
    MIB(16),
    MIB(32),
    MIB(64),
    MIB(128),
    MIB(256),
    MIB(512),
    MIB(1024),
    WAKE("10us", 10000),
    WAKE("100us", 100000),
    WAKE("1ms", 1000000),
    WAKE("10ms", 10000000),
    SPINNING(1),
    SPINNING(2),
    SPINNING(4),
    ROW("lock-wait", "lock-wait", "99.9th percentile of the wait for a lock, 4 tasks to a core", 2,
        4, 10000, 2000, FOR_CLAIMS | PER_CORE | FEWER_CORES_DO | ONCE | DELAYS),
    ROW("chain-plain", "chain", "a chain of jobs beside bulk work, all of one priority", 2, 1, 0, 3,
        FOR_CLAIMS),
    ROW("chain-urgent", "chain", "a chain of jobs beside bulk work, with the chain favoured", 2, 1,
        1, 3, FOR_CLAIMS),
    ROW("resident", "resident", "resident bytes for each blocked task", 1, 1, 0, 256,
        FOR_CLAIMS | ONCE),
};

const size_t operation_count = sizeof operations / sizeof operations[0];

const struct operation *operation_named(const char *name)
{
    for (size_t i = 0; i < operation_count; i++)
        if (strcmp(operations[i].name, name) == 0)
            return &operations[i];
    return NULL;
}

int operation_cores(const struct operation *operation, int available)
{
    if (operation->cores <= available)
        return operation->cores;
    return operation->cores == EVERY_CORE || (operation->flags & FEWER_CORES_DO) ? available : 0;
}

void probe_id(char id[PROBE_ID_SIZE], const char *operation, const char *implementation)
{
    static const char *const own_names[][2] = {
        {"switch.futex", "switch.thread-same-core"},
        {"thread-wake.futex", "switch.thread-cross-core"},
        {"kick-wait.pthread", "thread.create"},
        {"cache-line.atomic", "cache-line"},
        {"time-slice.pthread", "time-slice"},
    };
    snprintf(id, PROBE_ID_SIZE, "%s.%s", operation, implementation);
    for (size_t i = 0; i < sizeof own_names / sizeof own_names[0]; i++)
        if (strcmp(id, own_names[i][0]) == 0)
            snprintf(id, PROBE_ID_SIZE, "%s", own_names[i][1]);
}
