#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/lock.h"
#include "os/linux/linux.h"
#include "os/linux/quota.h"

struct origin {
    struct cpu_mask mask;
    bool has_mask;
    sigset_t signals;
    struct sched_param parameters;
    int policy;
};

struct origin *wf_origin_capture(void)
{
    struct origin *origin = calloc(1, sizeof *origin);
    if (!origin)
        return NULL;
    origin->has_mask = read_own_mask(&origin->mask);
    origin->policy = sched_getparam(0, &origin->parameters) == 0 ? sched_getscheduler(0) : -1;
    pthread_sigmask(SIG_SETMASK, NULL, &origin->signals);
    return origin;
}

void wf_origin_adopt(const struct origin *origin)
{
    if (origin->has_mask)
        (void)sched_setaffinity(0, sizeof origin->mask, origin->mask.sets);
    if (origin->policy >= 0 && origin->policy != sched_getscheduler(0))
        (void)sched_setscheduler(0, origin->policy, &origin->parameters);
    pthread_sigmask(SIG_SETMASK, &origin->signals, NULL);
}

/* The kernel may queue a new thread behind its busy creator, and take several
 * ticks to move it to an idle CPU. Barring the creator's CPU for a moment moves it now. */
void wf_origin_spread(const struct origin *origin, struct wf_thread *thread)
{
    const struct cpu_mask *all = &origin->mask;
    int here = sched_getcpu();
    if (here < 0 || !origin->has_mask)
        return;
    struct cpu_mask others = *all;
    CPU_CLR_S((size_t)here, sizeof others, others.sets);
    if (pthread_setaffinity_np(thread->handle, sizeof others, others.sets) == 0)
        (void)pthread_setaffinity_np(thread->handle, sizeof *all, all->sets);
}

int wf_usable_cpus(const struct origin *origin)
{
    if (origin->has_mask)
        return CPU_COUNT_S(sizeof origin->mask, origin->mask.sets);
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 1 ? (int)online : 1;
}

/* Counting takes milliseconds, so the count for the last mask is kept. */
int wf_usable_cores(const struct origin *origin)
{
    static struct lock lock;
    static struct cpu_mask counted_mask;
    static int counted_cores;

    const struct cpu_mask *mask = &origin->mask;
    bool cached = origin->has_mask && wf_try_lock(&lock);
    int cores = cached && memcmp(mask, &counted_mask, sizeof *mask) == 0 ? counted_cores : 0;
    if (cores <= 0)
        cores = wf_count_cores();
    if (cores == -ENOTSUP)
        cores = wf_usable_cpus(origin);
    if (cached) {
        counted_mask = *mask;
        counted_cores = cores;
        wf_unlock(&lock);
    }
    return cores;
}

double wf_usable_time(void)
{
    return wf_cpu_quota("/proc/self");
}
