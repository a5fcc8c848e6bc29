/* A parallel loop that its caller does not wait for: one job, which runs the loop and waits. */
#include <stdlib.h>

#include "sched/sched.h"

struct even_loop {
    weft_loop loop;
    size_t size, longer; /* so many ranges come first that hold one index more */
    size_t ranges;
};

static void run_ranges(size_t first, size_t last, void *arg)
{
    const struct even_loop *even = arg;
    even->loop.fn(first * even->size + (first < even->longer ? first : even->longer),
                  last * even->size + (last < even->longer ? last : even->longer), even->loop.arg);
}

static void run_loop(void *arg)
{
    struct even_loop *even = arg;
    wf_for(even->ranges, 1, even->loop.priority, run_ranges, even, even->loop.name);
    free(even);
}

static size_t count_ranges(const weft_loop *loop, size_t workers)
{
    size_t most = loop->least > 1 ? loop->count / loop->least : loop->count;
    size_t fewest = loop->most ? (loop->count - 1) / loop->most + 1 : 1;
    size_t ranges = RANGES_PER_WORKER * workers < most ? RANGES_PER_WORKER * workers : most;
    return ranges > fewest ? ranges : fewest;
}

int weft_submit_for(weft_scheduler *s, const weft_loop *loop, weft_counter *done)
{
    if (!s || !loop || !loop->fn || (loop->most && loop->least > loop->most))
        return -EINVAL;
    struct even_loop *even = malloc(sizeof *even);
    if (!even)
        return -ENOMEM;
    size_t ranges = loop->count ? count_ranges(loop, (size_t)wf_count_workers(s)) : 0;
    *even = (struct even_loop){*loop, ranges ? loop->count / ranges : 0,
                               ranges ? loop->count % ranges : 0, ranges};
    even->loop.name = loop->name ? loop->name : "weft_submit_for";
    const weft_job job = {run_loop, even, loop->priority, WEFT_JOB_KEEP, even->loop.name};
    bool kicks = weft_current() == s && job.priority >= WEFT_PRIORITY_LOW &&
                 job.priority <= WEFT_PRIORITY_HIGH && !weft_stopping(s);
    int error = kicks ? (weft_kick(&job, done), 0) : weft_submit(s, &job, done);
    if (error)
        free(even);
    return error;
}
