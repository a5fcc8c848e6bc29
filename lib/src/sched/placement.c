#include "sched/placement.h"

#include <stdlib.h>
#include <string.h>
#include <weft.h>

#include "os/cpus.h"

static int default_worker_count(const struct origin *origin)
{
    int count = wf_usable_cores(origin);
    double quota = wf_usable_time();
    if (quota > 0 && quota < count)
        count = (int)quota + (quota > (int)quota);
    return count < WEFT_MAX_WORKERS ? count : WEFT_MAX_WORKERS;
}

static int prepare_pinning(struct placement *p)
{
    int error = wf_topology_load(&p->topology);
    if (error)
        return error;
    /* Find out now whether the caller of weft_run can be bound. */
    wf_placement_bind_caller(p);
    wf_placement_restore_caller(p);
    return p->caller_is_bound ? 0 : -ENOTSUP;
}

int wf_placement_init(struct placement *p, int workers, bool pin)
{
    p->origin = wf_origin_capture();
    if (!p->origin)
        return -ENOMEM;
    int count = workers ? workers : default_worker_count(p->origin);
    if (count < 0)
        return count;
    p->worker_count = count;
    p->crowded = workers > 1 && workers > wf_usable_cpus(p->origin);
    return pin ? prepare_pinning(p) : 0;
}

void wf_placement_free(struct placement *p)
{
    wf_topology_free(p->topology);
    free(p->origin);
}

/* The system moves unpinned workers about, so all that is known of them is their index. */
static int closeness(const struct placement *p, int worker, int other)
{
    return p->topology ? wf_topology_shared(p->topology, worker, other) : 0;
}

int wf_placement_near(const struct placement *p, int worker, int16_t *near, int most)
{
    int count = p->worker_count;
    int listed = 0;
    for (int turn = 1; turn < count && (p->topology || listed < most); turn++) {
        int other = (worker + (turn % 2 ? (turn + 1) / 2 : count - turn / 2)) % count;
        int shared = closeness(p, worker, other);
        int rank = listed;
        while (rank > 0 && closeness(p, worker, near[rank - 1]) < shared)
            rank--;
        if (rank < most) {
            listed += listed < most;
            memmove(&near[rank + 1], &near[rank], (size_t)(listed - 1 - rank) * sizeof *near);
            near[rank] = (int16_t)other;
        }
    }
    return listed;
}

int wf_placement_start(const struct placement *p, int worker, struct wf_thread **thread,
                       void (*fn)(void *), void *arg)
{
    char name[24];
    (void)snprintf(name, sizeof name, "weft-work-%d", worker);
    int error = wf_thread_start(thread, name, fn, arg);
    return !error && p->topology ? wf_topology_bind(p->topology, *thread, worker) : error;
}

void wf_placement_bind_caller(struct placement *p)
{
    p->caller_is_bound = p->topology && wf_topology_bind_caller(p->topology);
}

void wf_placement_restore_caller(const struct placement *p)
{
    if (p->caller_is_bound)
        wf_topology_restore_caller(p->topology);
}

void wf_placement_inherit(const struct placement *p)
{
    wf_origin_adopt(p->origin, p->topology != NULL);
}
