/* The usual design of a fiber job system, after Naughty Dog's: queues that all
 * workers share under a lock, a scheduler fiber per worker, and a pooled fiber for
 * every job. It uses libweft's context switch and nothing else of the library. */
#ifndef BENCH_SHARED_FIBERS_H
#define BENCH_SHARED_FIBERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct shared_fiber;

/* Zeroed, each of these is ready for use. */
struct shared_counter {
    int lock;
    int64_t value;
    struct shared_fiber *waiters;
};

struct shared_mutex {
    int lock;
    bool held;
    struct shared_fiber *first, *last;
};

struct shared_stats {
    uint64_t suspensions, futex_calls;
};

/* Runs `root` as a job, with the caller as worker 0, and returns when it does; it
 * must have joined all other jobs. Worker i is bound to cpus[i], unless `cpus` is
 * NULL. One run at a time. All the calls below are for jobs. */
void shared_run(size_t workers, const int *cpus, void (*root)(void *), void *arg);

/* Adds 1 to `done` (optional) now, and takes it off when the job ends. */
void shared_kick(void (*fn)(void *), void *arg, bool high_priority, struct shared_counter *done);

/* Likewise for the jobs fn(i, i + 1, arg), i below `count`, under one lock. */
void shared_kick_range(size_t count, void (*fn)(size_t, size_t, void *), void *arg,
                       struct shared_counter *done);

void shared_counter_add(struct shared_counter *counter, int64_t delta);
void shared_wait(struct shared_counter *counter, int64_t at_most);
void shared_yield(void);
void shared_mutex_lock(struct shared_mutex *mutex);
void shared_mutex_unlock(struct shared_mutex *mutex);

/* Totals of this run. */
struct shared_stats shared_stats(void);

#endif
