/* What the files of this folder share. */
#ifndef WEFT_LINUX_H
#define WEFT_LINUX_H

#include <pthread.h>
#include <sched.h>
#include <signal.h>

#include "os/cpus.h"

struct wf_thread {
    pthread_t handle;
    void (*fn)(void *);
    void *arg;
    char *stack;
    sigset_t program_signals; /* the mask of the program's thread that it descends from */
};

/* Room for the most CPUs that Linux supports. */
struct cpu_mask {
    cpu_set_t sets[8192 / CPU_SETSIZE];
};

static inline bool read_own_mask(struct cpu_mask *mask)
{
    return sched_getaffinity(0, sizeof *mask, mask->sets) == 0;
}

/* The cores among the calling thread's CPUs. Fails as wf_topology_load does. */
int wf_count_cores(void);

/* Keeps the file that holds the library loaded. Returns what dlclose takes to undo that, or
 * NULL if the file cannot be unloaded anyway. */
void *wf_module_hold(void);

void wf_fault_handler_after_fork(void);
void wf_threads_after_fork(void);

#endif
