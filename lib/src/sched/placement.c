#include "sched/placement.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/quota.h"
#include "os/topology.h"

/* Room for the most CPUs that Linux supports. */
struct cpu_mask {
    cpu_set_t sets[8192 / CPU_SETSIZE];
};

struct placement {
    /* What the scheduler's creator would pass on to a thread. */
    struct cpu_mask mask;
    sigset_t signals;
    struct sched_param parameters;
    int policy;
    bool has_mask;

    struct topology *topology; /* NULL unless workers are pinned */
    struct cpu_mask caller;    /* the mask that weft_run's caller came with */
    bool caller_is_bound;
};

static bool is_pinned(const struct weft_scheduler *s)
{
    return s->placement->topology != NULL;
}

static bool read_own_mask(struct cpu_mask *mask)
{
    return sched_getaffinity(0, sizeof *mask, mask->sets) == 0;
}

static int usable_cpus(const struct placement *creator)
{
    if (creator->has_mask)
        return CPU_COUNT_S(sizeof creator->mask, creator->mask.sets);
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 1 ? (int)online : 1;
}

/* Where a sandbox denies sched_getaffinity, hwloc retries it for ever. */
static int load_topology(const struct placement *creator, struct topology **out)
{
    return creator->has_mask ? wf_topology_load(out) : -ENOTSUP;
}

/* Loading a topology takes milliseconds, so the count for the last mask is kept. -ENOMEM. */
static int usable_cores(const struct placement *creator)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static struct cpu_mask counted_mask;
    static int counted_cores;

    const struct cpu_mask *mask = &creator->mask;
    bool cached = creator->has_mask && pthread_mutex_trylock(&mutex) == 0;
    int cores = cached && memcmp(mask, &counted_mask, sizeof *mask) == 0 ? counted_cores : 0;
    if (cores <= 0) {
        struct topology *topology = NULL;
        int error = load_topology(creator, &topology);
        cores = !error             ? wf_topology_cores(topology)
                : error == -ENOMEM ? error
                                   : usable_cpus(creator);
        wf_topology_free(topology);
    }
    if (cached) {
        counted_mask = *mask;
        counted_cores = cores;
        pthread_mutex_unlock(&mutex);
    }
    return cores;
}

static int default_worker_count(const struct placement *creator)
{
    int count = usable_cores(creator);
    double quota = wf_cpu_quota("/proc/self");
    if (quota > 0 && quota < count)
        count = (int)quota + (quota > (int)quota);
    return count < WEFT_MAX_WORKERS ? count : WEFT_MAX_WORKERS;
}

static int prepare_pinning(struct weft_scheduler *s)
{
    int error = load_topology(s->placement, &s->placement->topology);
    if (error)
        return error;
    /* Find out now whether binding is allowed, even if no other thread will be started. */
    wf_placement_bind_caller(s);
    error = s->placement->caller_is_bound ? 0 : -ENOTSUP;
    wf_placement_restore_caller(s);
    return error;
}

int wf_placement_create(struct weft_scheduler *s, int workers, bool pin)
{
    struct placement *creator = s->placement = calloc(1, sizeof *s->placement);
    if (!creator)
        return -ENOMEM;
    creator->has_mask = read_own_mask(&creator->mask);
    creator->policy = sched_getparam(0, &creator->parameters) == 0 ? sched_getscheduler(0) : -1;
    pthread_sigmask(SIG_SETMASK, NULL, &creator->signals);

    int count = workers ? workers : default_worker_count(creator);
    if (count < 0)
        return count;
    s->worker_count = count;
    s->crowded = workers > 1 && workers > usable_cpus(creator);
    return pin ? prepare_pinning(s) : 0;
}

void wf_placement_free(struct weft_scheduler *s)
{
    if (s->placement)
        wf_topology_free(s->placement->topology);
    free(s->placement);
}

/* The kernel moves unpinned workers about, so all that is known of them is their index. */
void wf_placement_find_near(struct worker *w)
{
    const struct weft_scheduler *s = w->scheduler;
    int count = s->worker_count;
    int closeness[NEAR_WORKERS] = {0};
    for (int turn = 1; turn < count && (is_pinned(s) || w->near_count < NEAR_WORKERS); turn++) {
        int other = (w->index + (turn % 2 ? (turn + 1) / 2 : count - turn / 2)) % count;
        int shared = is_pinned(s) ? wf_topology_shared(s->placement->topology, w->index, other) : 0;
        int rank = w->near_count;
        for (; rank > 0 && closeness[rank - 1] < shared; rank--)
            if (rank < NEAR_WORKERS) {
                closeness[rank] = closeness[rank - 1];
                w->near[rank] = w->near[rank - 1];
            }
        if (rank < NEAR_WORKERS) {
            closeness[rank] = shared;
            w->near[rank] = (int16_t)other;
            w->near_count += w->near_count < NEAR_WORKERS;
        }
    }
}

/* The kernel may queue a new thread behind its busy creator, and take several
 * ticks to move it to an idle CPU. Barring the creator's CPU for a moment moves it now. */
static void move_away(const struct placement *creator, pthread_t thread)
{
    const struct cpu_mask *all = &creator->mask;
    int here = sched_getcpu();
    if (here < 0 || !creator->has_mask)
        return;
    struct cpu_mask others = *all;
    CPU_CLR_S((size_t)here, sizeof others, others.sets);
    if (pthread_setaffinity_np(thread, sizeof others, others.sets) == 0)
        (void)pthread_setaffinity_np(thread, sizeof *all, all->sets);
}

int wf_placement_start(struct weft_scheduler *s, pthread_t thread, int worker)
{
    if (!is_pinned(s))
        move_away(s->placement, thread);
    return wf_placement_bind(s, thread, worker);
}

int wf_placement_bind(struct weft_scheduler *s, pthread_t thread, int worker)
{
    return is_pinned(s) ? wf_topology_bind(s->placement->topology, thread, worker) : 0;
}

void wf_placement_bind_caller(struct weft_scheduler *s)
{
    if (is_pinned(s))
        s->placement->caller_is_bound =
            read_own_mask(&s->placement->caller) && wf_placement_bind(s, pthread_self(), 0) == 0;
}

void wf_placement_restore_caller(struct weft_scheduler *s)
{
    if (s->placement->caller_is_bound)
        (void)sched_setaffinity(0, sizeof s->placement->caller, s->placement->caller.sets);
}

/* As far as the system allows it. */
void wf_placement_inherit(const struct weft_scheduler *s)
{
    const struct placement *creator = s->placement;
    if (creator->has_mask)
        (void)sched_setaffinity(0, sizeof creator->mask, creator->mask.sets);
    if (creator->policy >= 0 && creator->policy != sched_getscheduler(0))
        (void)sched_setscheduler(0, creator->policy, &creator->parameters);
    pthread_sigmask(SIG_SETMASK, &creator->signals, NULL);
}
