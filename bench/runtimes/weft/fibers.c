/* fibers: libweft's public API, in the plain waiting style. */
#include <weft.h>

#include "runner/lanes.h"
#include "runner/probe.h"
#include "runner/tally.h"
#include "runtimes/weft/host.h"

_Static_assert(sizeof(weft_progress) <= sizeof(struct task_signal), "a signal holds one");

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
    tally_add(TALLY_WAITS);
    weft_join(fn, left, fn, right);
}

static void post(struct task_signal *signal, uint64_t n)
{
    weft_progress_set((weft_progress *)signal, n);
}

static void wait_for(struct task_signal *signal, uint64_t n)
{
    tally_add(TALLY_WAITS);
    weft_progress_wait((weft_progress *)signal, n);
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

extern const struct probe_row weft_rows[], switch_rows[], weft_task_rows[], weft_kernel_rows[],
    weft_load_rows[];

const struct executor fibers_executor = {
    .name = "fibers",
    .about = "libweft jobs that wait for each other",
    .version = WEFT_VERSION,
    .fibers = true,
    .pins = true,
    .host = weft_host,
    .run = run,
    .count = weft_host_count,
    .probes = (const struct probe_row *const[]){weft_rows, switch_rows, weft_task_rows,
                                                weft_kernel_rows, weft_load_rows, NULL},
};
