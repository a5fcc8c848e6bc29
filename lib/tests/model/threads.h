/* Threads and time. The threads are coroutines, and the seed picks who runs next. */
#ifndef WEFT_MODEL_THREADS_H
#define WEFT_MODEL_THREADS_H

#include <stdbool.h>
#include <stdint.h>

#include "model.h"

#ifndef MAX_THREADS
#define MAX_THREADS 16
#endif
#define NEVER INT64_MAX

/* The calling instruction's offset in the program, as addr2line wants it. */
extern const char __executable_start[];
#define CALLER() ((uint32_t)((const char *)__builtin_return_address(0) - __executable_start))

extern struct run {
    const char *scenario;
    uint64_t seed;
    bool traced;
    int cpus; /* that the process may use; 0: any number from 1 to 8 */
    int self; /* the running thread */
    int64_t now, steps;
} run;

/* Runs `body` as thread 0, until all threads have ended. */
void threads_run(void (*body)(void));

/* Returns the new thread's number. */
int thread_start(void *(*entry)(void *), void *arg);
void thread_join(int thread);

/* Comes before each operation that another thread could notice; others may run here. */
void thread_step(const char *site, uint32_t caller);
void thread_yield(void);

/* Sleeps until `deadline`, or until a wake names `reason`. */
void thread_sleep(const void *reason, int64_t deadline);
void thread_wake_one(const void *reason);
void thread_wake_all(const void *reason);

/* Whether each thread has contents of its own at `address`. */
bool is_thread_local(const void *address);

static inline bool one_in(int count)
{
    return model_random(count) == 0;
}

#endif
