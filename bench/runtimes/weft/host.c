#include "runtimes/weft/host.h"

#include <weft.h>

#include "runner/placement.h"
#include "runner/tally.h"

enum { MOST_TRACED_EVENTS = 4 << 20 };

struct start {
    task_fn *body;
    void *arg;
    FILE *trace;
    int arrived, error;
};

/* Each of these jobs holds a worker until all are there. */
static void arrive(size_t begin, size_t end, void *arg)
{
    (void)begin;
    (void)end;
    struct start *start = arg;
    thread_arrived();
    __atomic_add_fetch(&start->arrived, 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(&start->arrived, __ATOMIC_RELAXED) < weft_worker_count())
        sched_yield();
}

static void root(void *arg)
{
    struct start *start = arg;
    weft_for((size_t)weft_worker_count(), 1, WEFT_PRIORITY_NORMAL, arrive, start);
    if (start->trace)
        start->error = weft_trace_start(weft_current(), MOST_TRACED_EVENTS);
    start->body(start->arg);
    if (start->trace && !start->error)
        start->error = weft_trace_stop(weft_current(), start->trace);
}

int weft_host(const struct sample_request *request, task_fn *body, void *arg)
{
    weft_config config = {.workers = (int)request->workers, .pin = worker_cpus(request) != NULL};
    weft_scheduler *scheduler;
    int error = weft_create(&scheduler, &config);
    if (error)
        return error;
    struct start start = {.body = body, .arg = arg, .trace = request->trace};
    error = weft_run(scheduler, root, &start);
    weft_destroy(scheduler);
    return error ? error : start.error;
}

void weft_host_count(struct wait_counts *counts)
{
    weft_stats stats;
    weft_get_stats(weft_current(), &stats);
    tally_total(counts);
    counts->suspensions = (int64_t)stats.suspensions;
    counts->futex_calls = 2 * (int64_t)stats.sleeps;
}
