/* Each thread has a core and a clock to itself, and the one whose clock is furthest behind runs.
 * This takes the place of the checker's threads.c, and of os/'s futexes and clock. */
#include "cores.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "atomics.h"
#include "coroutines.h"
#include "os/os.h"

#define PAUSE (14 * NS)
#define CLOCK_READING (20 * NS)
#define SYSTEM_CALL (300 * NS)
#define WAKING_CALL (1500 * NS) /* for the waker, if it wakes someone */
#define WAKE_UP (7000 * NS)     /* until the sleeper runs */
#define HEAVY_FENCE (10000 * NS)
#define INTERRUPT (2000 * NS) /* what a heavy fence takes from each other running core */

_Static_assert((MAX_THREADS & (MAX_THREADS - 1)) == 0, "the tournament is a full tree");

struct machine machine;
int64_t core_clock;

static struct core {
    void *(*entry)(void *);
    void *arg;
    bool ended;
    const void *reason; /* that it sleeps for */
    int64_t due;        /* its clock, or its deadline while it sleeps */
} cores[MAX_THREADS];
static int core_count;
static int64_t interrupted; /* in all, for a core that never slept */

/* A tournament: each node names the core below it that is due first. The root is at 1. */
static int earliest[2 * MAX_THREADS];

static void set_due(int core, int64_t time)
{
    cores[core].due = time;
    for (size_t at = (MAX_THREADS + (size_t)core) / 2; at > 0; at /= 2) {
        int left = earliest[2 * at], right = earliest[2 * at + 1];
        earliest[at] = cores[right].due < cores[left].due ? right : left;
    }
}

void model_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(stderr, format, arguments);
    va_end(arguments);
    (void)fputc('\n', stderr);
    exit(1);
}

/* ---- Time ---- */

static void wait_until(int64_t time)
{
    set_due(run.self, time);
    if (cores[earliest[1]].due == NEVER)
        model_fail("stuck: every thread waits, and nothing will wake one");
    coroutine_switch(earliest[1]);
    core_clock = cores[run.self].due;
}

void core_keep_in_step(void)
{
    int64_t before = interrupted;
    wait_until(core_clock);
    core_clock += interrupted - before;
}

static void spend(int64_t time)
{
    core_clock += time;
    core_keep_in_step();
}

/* Thread 0 is worker 0 and thread 1 the monitor, which shares its cache. Worker 1 is thread 2. */
void cores_near(int *first, int *end)
{
    int size = machine.cores_per_cache, cache = (run.self ? run.self - 1 : 0) / size;
    *first = cache ? cache * size + 1 : 0;
    *end = (cache + 1) * size + 1;
}

void model_compute(int64_t ns)
{
    spend(ns * NS);
}

void model_pause(void)
{
    spend(PAUSE);
}

int64_t wf_now(void)
{
    spend(CLOCK_READING);
    return core_clock / NS;
}

int64_t wf_now_at_most(void)
{
    return core_clock / NS / (4 * MILLISECOND) * (4 * MILLISECOND) + COARSE_CLOCK_LEAD;
}

/* ---- System calls ---- */

void thread_sleep(const void *reason, int64_t deadline)
{
    cores[run.self].reason = reason;
    int64_t due = deadline < NEVER / NS / 2 ? deadline * NS + WAKE_UP : NEVER;
    wait_until(due > core_clock ? due : core_clock);
    cores[run.self].reason = NULL;
}

void thread_wake_one(const void *reason)
{
    for (int core = 0; core < core_count; core++)
        if (cores[core].reason == reason) {
            cores[core].reason = NULL;
            set_due(core, core_clock + WAKE_UP);
            core_clock += WAKING_CALL;
            return;
        }
}

void wf_futex_wait(uint32_t *word, uint32_t value, int64_t deadline)
{
    spend(SYSTEM_CALL);
    if (*word == value)
        thread_sleep(word, deadline);
}

void wf_futex_wake(uint32_t *word)
{
    spend(SYSTEM_CALL);
    thread_wake_one(word);
}

void wf_thread_yield(void)
{
    spend(SYSTEM_CALL);
}

bool wf_fence_heavy_prepare(void)
{
    return true;
}

bool wf_fence_heavy(void)
{
    core_keep_in_step();
    interrupted += INTERRUPT;
    spend(HEAVY_FENCE);
    return true;
}

/* ---- Threads ---- */

void thread_step(const char *site, uint32_t caller)
{
    (void)site, (void)caller;
    core_keep_in_step();
}

static void run_core(void *core)
{
    struct core *self = core;
    core_clock = self->due;
    self->entry(self->arg);
    self->ended = true;
    thread_wake_one(self);
    if (self == cores)
        coroutine_switch(-1);
    wait_until(NEVER);
}

int thread_start(void *(*entry)(void *), void *arg)
{
    coroutine_make(core_count, run_core, &cores[core_count]);
    cores[core_count] = (struct core){.entry = entry, .arg = arg};
    set_due(core_count, core_clock + WAKE_UP);
    return core_count++;
}

void thread_join(int thread)
{
    while (!cores[thread].ended)
        thread_sleep(&cores[thread], NEVER);
}

static void *run_body(void *body)
{
    (*(void (**)(void))body)();
    return NULL;
}

void threads_run(void (*body)(void))
{
    coroutines_begin();
    for (int core = 0; core < MAX_THREADS; core++)
        earliest[MAX_THREADS + core] = core;
    for (int core = 0; core < MAX_THREADS; core++)
        set_due(core, NEVER);
    core_clock = SECOND * NS;
    thread_start(run_body, &body);
    coroutines_enter();
}
