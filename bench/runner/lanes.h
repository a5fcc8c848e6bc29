/* Long-lived lanes, and a sequence of tasks that is dealt to them in turn. */
#ifndef BENCH_LANES_H
#define BENCH_LANES_H

#include "tasks.h"

struct lane_jobs {
    indexed_fn *fn;
    void *arg;
};

/* Where each range of a loop is a job that can wait, it can be a lane. */
static inline void run_lane_job(size_t lane, size_t end, void *arg)
{
    (void)end;
    const struct lane_jobs *jobs = arg;
    jobs->fn(lane, jobs->arg);
}

struct dealt_sequence {
    size_t count, lanes;
    indexed_fn *fn;
    void *arg;
};

/* With as many lanes as the window has slots, this keeps the promise of
 * waiting_ops.sequence. */
static inline void run_dealt_lane(size_t lane, void *arg)
{
    const struct dealt_sequence sequence = *(const struct dealt_sequence *)arg;
    for (size_t i = lane; i < sequence.count; i += sequence.lanes)
        sequence.fn(i, sequence.arg);
}

#endif
