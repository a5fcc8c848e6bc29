/* Starting threads, binding them to CPUs, and reading back where they are. */
#ifndef BENCH_PLACEMENT_H
#define BENCH_PLACEMENT_H

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PLACEMENT_MAX_CPUS 4096
/* Of a task on any executor that lets us choose; libweft's default. */
#define TASK_STACK_BYTES ((size_t)256 << 10)

struct cpu_mask {
    cpu_set_t sets[PLACEMENT_MAX_CPUS / CPU_SETSIZE];
};

struct cpu_mask mask_of_cpus(const int *cpus, size_t count);
struct cpu_mask mask_of_caller(void);

/* False unless the calling thread then has exactly that mask. */
bool bind_caller(const struct cpu_mask *mask);

/* Every thread that runs tasks calls thread_arrived, which calls this if it is set.
 * pin_caller does so for it. */
extern void (*on_thread_arrival)(void);
void thread_arrived(void);

/* Binds the calling thread to cpus[index], unless `cpus` is NULL. A failure shows
 * when the threads are surveyed. */
void pin_caller(const int *cpus, size_t index);

/* The thread inherits its creator's mask. Ends the program if there is none to be
 * had, since the tasks that run already would wait for it forever. */
pthread_t start_thread(void *(*fn)(void *), void *arg);

/* `memory`, or the end of the program if that is NULL. */
__attribute__((returns_nonnull)) void *needed(void *memory);

struct survey {
    size_t threads;
    size_t strays;      /* threads that may run outside the mask */
    size_t pinned_cpus; /* CPUs that some thread is bound to alone */
};

struct survey survey_threads(const struct cpu_mask *mask);

/* The CPU time of all threads, those running on other cores included. */
long long process_cpu_ns(void);

static inline void spin_pause(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

#ifdef __cplusplus
}
#endif

#endif
