#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/lock.h"
#include "os/linux/linux.h"
#include "os/linux/quota.h"

struct origin {
    struct cpu_mask mask;
    bool has_mask;
    struct sched_param parameters;
    int policy, nice;
};

/* On Linux each thread has its own policy and nice value. POSIX gives them to the process,
 * so musl refuses the functions for the policy. */
static int own_policy(void)
{
    return (int)syscall(SYS_sched_getscheduler, 0);
}

static int own_nice(void)
{
    return getpriority(PRIO_PROCESS, 0);
}

struct origin *wf_origin_capture(void)
{
    struct origin *origin = calloc(1, sizeof *origin);
    if (!origin)
        return NULL;
    origin->has_mask = read_own_mask(&origin->mask);
    origin->policy = syscall(SYS_sched_getparam, 0, &origin->parameters) == 0 ? own_policy() : -1;
    origin->nice = own_nice();
    return origin;
}

/* A sandbox may kill for any of these calls, so none is made without need. */
void wf_origin_adopt(const struct origin *origin, bool with_cpus)
{
    if (with_cpus)
        (void)sched_setaffinity(0, sizeof origin->mask, origin->mask.sets);
    if (origin->policy >= 0 && origin->policy != own_policy())
        (void)syscall(SYS_sched_setscheduler, 0, origin->policy, &origin->parameters);
    if (origin->nice != own_nice())
        (void)setpriority(PRIO_PROCESS, 0, origin->nice);
}

void wf_thread_be_prompt(void)
{
    enum { SLACK_NS = 1000 };
    (void)prctl(PR_SET_TIMERSLACK, SLACK_NS, 0, 0, 0);
    int policy = own_policy();
    int kind = policy & ~SCHED_RESET_ON_FORK;
    struct sched_param parameters = {0};
    if ((kind == SCHED_FIFO || kind == SCHED_RR) &&
        syscall(SYS_sched_getparam, 0, &parameters) == 0) {
        parameters.sched_priority++;
        (void)syscall(SYS_sched_setscheduler, 0, policy, &parameters);
    }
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
