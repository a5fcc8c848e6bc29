/* Short ways to start and watch jobs and threads in a test. */
#ifndef WEFT_TESTS_JOBS_H
#define WEFT_TESTS_JOBS_H

#include "check.h"
#include "process.h"

#include <pthread.h>
#include <semaphore.h>
#include <weft.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define HOUR (3600000 * MILLISECOND)

/* The worker count that the case runs at, and the scheduler that the calls below use. */
extern int workers;
extern weft_scheduler *scheduler;

/* Creates `scheduler`, with `workers` workers unless the config has a count. */
void start_scheduler(weft_config config);
/* Destroys it. */
void finish_scheduler(void);
/* The two above, around one weft_run. */
void run_root(weft_config config, weft_fn *root, void *arg);
/* Likewise, but `fn` is an ordinary job, free to move, that no wait runs. */
void run_job(weft_config config, weft_fn *fn, void *arg);
weft_stats stats(void);

/* A kick from a job, a submit from a plain thread. */
void spawn_job(weft_job job, weft_counter *done);
void spawn(weft_fn *fn, void *arg, weft_counter *done);
void spawn_many(int count, weft_fn *fn, void *arg, weft_counter *done);
/* Runs `count` copies of a job and waits for them. */
void run_many(int count, weft_fn *fn, void *arg);
/* Returns once the job has run up to its first wait. Only while the other workers are held. */
void spawn_until_it_waits(weft_job job, weft_counter *done);

pthread_t start_thread(weft_fn *fn, void *arg);
void join_thread(pthread_t thread);

/* Jobs: one that does nothing, and ones that act on an atomic_int or a weft_event. */
void do_nothing(void *unused);
void increment(void *atomic);
void await_event(void *event);
void set_event(void *event);

/* Until `*count` is `at_least`. The first keeps its worker and never calls the
 * library, like a job that computes; the second lets other jobs run. */
void compute_until(atomic_int *count, int at_least);
void sleep_until_count(atomic_int *count, int at_least);

/* Keeps every worker but the caller's inside a job, so that what follows has one order. */
typedef struct held_workers {
    atomic_int held;
    sem_t release;
    weft_counter done;
} held_workers;

void hold_other_workers(held_workers *hold);
void release_workers(held_workers *hold);

/* Suspends the calling job, which must be free to move, and has it resume on
 * another worker if there is one. `meanwhile` runs as a job on the worker that
 * it left. */
void migrate(weft_fn *meanwhile, void *arg);

/* Writes to every page of `bytes` of stack below the caller. */
void use_stack(size_t bytes);

#endif
