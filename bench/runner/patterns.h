/* The loops that are timed, written once for every implementation. Each is inlined into a party
 * that passes constant functions, so no indirect call is left in it. C and C++. */
#ifndef BENCH_RUNNER_PATTERNS_H
#define BENCH_RUNNER_PATTERNS_H

#include "runner/probe.h"

#define PATTERN static inline __attribute__((always_inline))

enum { BATCH_SIZE = 1000, CHANNEL_SLOTS = 64, SCRATCH_BLOCKS = 8, SCRATCH_BYTES = 64 };

/* A century after the machine started. */
#define FAR_DEADLINE_NS (INT64_C(100) * 365 * 24 * 3600 * 1000000000)

/* Acts on the numbered one of an implementation's gates, locks or channels. */
typedef void object_fn(int object);
typedef void send_fn(int channel, uint64_t item);
typedef uint64_t receive_fn(int channel);

#ifdef __cplusplus
extern "C" {
#endif

/* What jobs and loops do. They are out of line, so no implementation can optimise them away. */
void empty_job(void *unused);
void stamp_job(void *unused);
void count_job(void *unused);
void loop_body(size_t begin, size_t end, void *unused);
void checked_loop_body(size_t begin, size_t end, void *unused);

struct probe_word {
    PROBE_LINE int64_t value;
};

/* When stamp_job last ran, the calls of count_job, and the indices that checked_loop_body saw. */
extern struct probe_word job_stamp, jobs_counted, indices_seen;

#ifdef __cplusplus
}
#endif

PATTERN void keep(const void *pointer)
{
    __asm__ volatile("" : : "r"(pointer) : "memory");
}

PATTERN int64_t await_stamp(void)
{
    int64_t stamp;
    while (!(stamp = __atomic_load_n(&job_stamp.value, __ATOMIC_ACQUIRE)))
        ;
    __atomic_store_n(&job_stamp.value, 0, __ATOMIC_RELAXED);
    return stamp;
}

/* Every party does `step` over and over, which counts as `worth` operations. */
PATTERN void repeat(struct probe *p, long worth, void (*step)(void))
{
    probe_begin(p);
    for (long i = p->count; i > 0; i--)
        step();
    probe_end(p, p->count * worth);
}

/* For a step that starts threads, which inherit the caller's CPUs. */
PATTERN void repeat_unpinned(struct probe *p, void (*step)(void))
{
    probe_bind(p, 0, p->cores);
    repeat(p, 1, step);
}

/* One token goes back and forth between two parties. */
PATTERN void ping_pong(struct probe *p, int party, object_fn *signal, object_fn *wait)
{
    probe_begin(p);
    for (long i = p->count; i > 0; i--) {
        if (party == 0)
            signal(1);
        wait(party);
        if (party == 1)
            signal(0);
    }
    probe_end(p, p->count);
}

/* Two parties go hand over hand round three locks. Each always wants the lock that the other is
 * about to leave, so every step is a hand-off whether or not the lock is fair. */
PATTERN void lock_relay(struct probe *p, int party, object_fn *lock, object_fn *unlock)
{
    int held = party;
    lock(held);
    probe_begin(p);
    for (long i = p->count; i > 0; i--) {
        int next = held == 2 ? 0 : held + 1;
        lock(next);
        unlock(held);
        held = next;
    }
    unlock(held);
    probe_end(p, p->count);
}

/* A round of a barrier of two is one hand-off, since the last to arrive goes on. */
PATTERN void barrier_rounds(struct probe *p, int party, void (*arrive)(void))
{
    repeat(p, party == 0, arrive);
}

/* Two calls, neither of which has to wait. */
PATTERN void pair_alone(struct probe *p, object_fn *first, object_fn *second)
{
    probe_begin(p);
    for (long i = p->count; i > 0; i--) {
        first(0);
        second(0);
    }
    probe_end(p, p->count);
}

/* With no work outside the lock, the winner would be whichever lock starves one party. */
PATTERN void lock_contended(struct probe *p, int party, object_fn *lock, object_fn *unlock)
{
    static struct probe_word guarded;
    if (party == 0)
        guarded.value = 0;
    probe_begin(p);
    for (long i = p->count; i > 0; i--) {
        lock(0);
        guarded.value++;
        unlock(0);
        loop_body(0, 100, NULL);
    }
    probe_end(p, p->count);
    probe_meet(p);
    probe_require(guarded.value == p->count * p->parties, "keep the parties apart with its lock");
}

PATTERN void channel_alone(struct probe *p, send_fn *send, receive_fn *receive)
{
    bool in_order = true;
    probe_begin(p);
    for (long i = p->count; i > 0; i--) {
        send(0, i);
        in_order &= receive(0) == (uint64_t)i;
    }
    probe_end(p, p->count);
    probe_require(in_order, "receive what it sent");
}

PATTERN void channel_ping_pong(struct probe *p, int party, send_fn *send, receive_fn *receive)
{
    bool in_order = true;
    probe_begin(p);
    for (long i = p->count; i > 0; i--) {
        if (party == 0)
            send(1, i);
        in_order &= receive(party) == (uint64_t)i;
        if (party == 1)
            send(0, i);
    }
    probe_end(p, p->count);
    probe_require(in_order, "receive what it sent");
}

PATTERN void channel_stream(struct probe *p, int party, send_fn *send, receive_fn *receive)
{
    bool in_order = true;
    probe_begin(p);
    for (long i = p->count; i > 0; i--) {
        if (party == 0)
            send(0, i);
        else
            in_order &= receive(0) == (uint64_t)i;
    }
    probe_end(p, party == 0 ? p->count : 0);
    probe_require(in_order, "receive what it sent");
}

/* Computes for p->parameter ns, calls `cause`, and computes on until stamp_job has run elsewhere.
 * The caller's own CPU time is left out, so what remains is what the other side spent to be ready.
 */
PATTERN void time_delays(struct probe *p, void (*cause)(void))
{
    int64_t own_cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
    for (long i = 0; i < p->count; i++) {
        int64_t now = probe_now();
        for (int64_t until = now + p->parameter; now < until;)
            now = probe_now();
        cause();
        probe_record(p, i, await_stamp() - now);
    }
    p->computing_cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) - own_cpu_ns;
}

/* `kick` starts stamp_job. */
PATTERN void start_delay(struct probe *p, void (*kick)(void))
{
    probe_begin(p);
    time_delays(p, kick);
    probe_end(p, p->count);
}

/* `signal` opens gate 1. */
PATTERN void wake_delay(struct probe *p, int party, void (*signal)(void), object_fn *wait)
{
    if (party == 0) {
        start_delay(p, signal);
        return;
    }
    probe_begin(p);
    for (long i = 0; i < p->count; i++) {
        wait(1);
        stamp_job(NULL);
    }
    probe_end(p, 0);
}

/* `loop` covers [0, count) with `body`. */
PATTERN void parallel_loop(struct probe *p, void (*loop)(size_t count, range_fn *body))
{
    indices_seen.value = 0;
    loop(p->parameter, checked_loop_body);
    probe_require(indices_seen.value == p->parameter, "visit each index once");
    probe_begin(p);
    for (long i = p->count; i > 0; i--)
        loop(p->parameter, loop_body);
    probe_end(p, p->count);
}

PATTERN void sleep_lateness(struct probe *p, void (*sleep)(int64_t ns))
{
    probe_begin(p);
    for (long i = 0; i < p->count; i++) {
        int64_t due = probe_now() + p->parameter;
        sleep(p->parameter);
        probe_record(p, i, probe_now() - due);
    }
    probe_end(p, p->count);
}

/* For allocators that free one block at a time. */
PATTERN void allocate_and_free(void *(*take)(size_t size), void (*give_back)(void *block))
{
    void *blocks[SCRATCH_BLOCKS];
    for (int i = 0; i < SCRATCH_BLOCKS; i++)
        keep(blocks[i] = take(SCRATCH_BYTES));
    for (int i = SCRATCH_BLOCKS; i > 0; i--)
        give_back(blocks[i - 1]);
}

/* `submit` starts count_job on the other core. All implementations are awaited in the same way. */
PATTERN void submit_bursts(struct probe *p, void (*submit)(void))
{
    int64_t submitted = __atomic_load_n(&jobs_counted.value, __ATOMIC_ACQUIRE);
    probe_begin(p);
    for (long i = p->count; i > 0; i--) {
        for (int64_t j = p->parameter; j > 0; j--)
            submit();
        submitted += p->parameter;
        while (__atomic_load_n(&jobs_counted.value, __ATOMIC_ACQUIRE) != submitted)
            ;
    }
    probe_end(p, p->count * p->parameter);
}

/* A new thread may start on its creator's core, so the creator must give way. */
PATTERN void await_stamp_yielding(void)
{
    while (!__atomic_load_n(&job_stamp.value, __ATOMIC_ACQUIRE))
        threads_yield();
    await_stamp();
}

/* Defines the party `name` as a pattern that takes no party number, or as one that does. */
#define SOLO(name, pattern, ...)                                                                   \
    static void name(struct probe *p, int party)                                                   \
    {                                                                                              \
        (void)party;                                                                               \
        pattern(p, __VA_ARGS__);                                                                   \
    }
#define PAIR(name, pattern, ...)                                                                   \
    static void name(struct probe *p, int party)                                                   \
    {                                                                                              \
        pattern(p, party, __VA_ARGS__);                                                            \
    }

#endif
