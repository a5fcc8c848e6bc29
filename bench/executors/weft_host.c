#include "weft_host.h"

#include <weft.h>

#include "tally.h"

int weft_host(const struct sample_request *request, task_fn *body, void *arg)
{
    weft_config config = {.workers = (int)request->workers, .pin = worker_cpus(request) != NULL};
    weft_scheduler *scheduler;
    int error = weft_create(&scheduler, &config);
    if (error)
        return error;
    error = weft_run(scheduler, body, arg);
    weft_destroy(scheduler);
    return error;
}

void weft_host_count(struct wait_counts *counts)
{
    weft_stats stats;
    weft_get_stats(weft_current(), &stats);
    tally_total(counts);
    counts->suspensions = (int64_t)stats.suspensions;
    counts->futex_calls = 2 * (int64_t)stats.sleeps;
}
