/* What the files of this folder share. */
#ifndef WEFT_LINUX_H
#define WEFT_LINUX_H

#include <pthread.h>
#include <sched.h>

#include "os/cpus.h"

struct wf_thread {
    pthread_t handle;
    void (*fn)(void *);
    void *arg;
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

void wf_fault_handler_after_fork(void);

#endif
