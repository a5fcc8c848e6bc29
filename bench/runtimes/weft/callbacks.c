/* callbacks: libweft jobs that never wait, released by dependency counters. They
 * share the queues and the idle policy of `fibers`, but use no stack of their own. */
#include <weft.h>

#include "runtimes/weft/host.h"

static OWN_LINE weft_counter unfinished;

static void spawn(task_fn *fn, void *arg)
{
    weft_kick(&(weft_job){.fn = fn, .arg = arg}, NULL);
}

static void finish(void)
{
    weft_counter_add(&unfinished, -1);
}

static const struct flow_ops ops = {.spawn = spawn, .finish = finish};

static const char *refusal(const struct scenario *scenario)
{
    return scenario->start_flow ? NULL : "the scenario has no dependency form";
}

static void run(const struct scenario *scenario, void *graph)
{
    weft_counter_add(&unfinished, 1);
    scenario->start_flow(graph, &ops);
    weft_wait(&unfinished, 0);
}

static void count(struct wait_counts *counts)
{
    weft_host_count(counts);
    counts->waits = counts->suspensions = 0; /* the root's one wait is not the graph's */
}

const struct executor callbacks_executor = {
    .name = "callbacks",
    .about = "libweft jobs that never wait, released by dependency counters",
    .version = WEFT_VERSION,
    .pins = true,
    .refusal = refusal,
    .host = weft_host,
    .run = run,
    .count = count,
};
