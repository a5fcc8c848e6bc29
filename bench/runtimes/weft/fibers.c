/* fibers: libweft's public API, in the plain waiting style. */
#include <weft.h>

#include "runner/lanes.h"
#include "runner/probe.h"
#include "runner/tally.h"
#include "runtimes/weft/host.h"

_Static_assert(sizeof(weft_counter) <= sizeof(struct task_signal), "a signal holds a counter");

static void for_each(size_t count, range_fn *fn, void *arg)
{
    tally_add(TALLY_WAITS);
    weft_for(count, 1, WEFT_PRIORITY_NORMAL, fn, arg);
}

static void lanes(size_t count, indexed_fn *fn, void *arg)
{
    for_each(count, run_lane_job, &(struct lane_jobs){fn, arg});
}

static void sequence(size_t count, size_t window, indexed_fn *fn, void *arg)
{
    lanes(window, run_dealt_lane, &(struct dealt_sequence){count, window, fn, arg});
}

static void fork_halves(task_fn *fn, void *left, void *right)
{
    weft_counter done = {0};
    tally_add(TALLY_WAITS);
    weft_kick(&(weft_job){.fn = fn, .arg = right}, &done);
    fn(left);
    weft_wait(&done, 0);
}

static void post(struct task_signal *signal, uint64_t n)
{
    (void)n;
    weft_counter_add((weft_counter *)signal, -1);
}

static void wait_for(struct task_signal *signal, uint64_t n)
{
    tally_add(TALLY_WAITS);
    weft_wait((weft_counter *)signal, -(int64_t)n);
}

static const struct waiting_ops ops = {
    .for_each = for_each,
    .sequence = sequence,
    .lanes = lanes,
    .max_lanes = SIZE_MAX,
    .fork = fork_halves,
    .post = post,
    .wait = wait_for,
};

static void run(const struct scenario *scenario, void *graph)
{
    scenario->run_waiting(graph, &ops);
}

extern const struct probe_row weft_rows[], switch_rows[], weft_task_rows[], weft_kernel_rows[];

const struct executor fibers_executor = {
    .name = "fibers",
    .about = "libweft jobs that wait on counters",
    .version = WEFT_VERSION,
    .fibers = true,
    .pins = true,
    .host = weft_host,
    .run = run,
    .count = weft_host_count,
    .probes = (const struct probe_row *const[]){weft_rows, switch_rows, weft_task_rows,
                                                weft_kernel_rows, NULL},
};
