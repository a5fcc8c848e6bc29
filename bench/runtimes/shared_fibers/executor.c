/* fibers-shared: the waiting style on the usual design of a fiber job system. Its
 * distance from `fibers` is what libweft's scheduler adds to fibers as such. */
#include "runner/lanes.h"
#include "runner/probe.h"
#include "runner/tally.h"
#include "runtimes/shared_fibers/shared_fibers.h"

_Static_assert(sizeof(struct shared_counter) <= sizeof(struct task_signal),
               "a signal holds a counter");

static void for_each(size_t count, range_fn *fn, void *arg)
{
    struct shared_counter done = {0};
    tally_add(TALLY_WAITS);
    shared_kick_range(count, fn, arg, &done);
    shared_wait(&done, 0);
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
    struct shared_counter done = {0};
    tally_add(TALLY_WAITS);
    shared_kick(fn, right, false, &done);
    fn(left);
    shared_wait(&done, 0);
}

static void post(struct task_signal *signal, uint64_t n)
{
    (void)n;
    shared_counter_add((struct shared_counter *)signal, -1);
}

static void wait_for(struct task_signal *signal, uint64_t n)
{
    tally_add(TALLY_WAITS);
    shared_wait((struct shared_counter *)signal, -(int64_t)n);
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

static int host(const struct sample_request *request, task_fn *body, void *arg)
{
    shared_run(request->workers, worker_cpus(request), body, arg);
    return 0;
}

static void run(const struct scenario *scenario, void *graph)
{
    scenario->run_waiting(graph, &ops);
}

static void count(struct wait_counts *counts)
{
    struct shared_stats stats = shared_stats();
    tally_total(counts);
    counts->suspensions = (int64_t)stats.suspensions;
    counts->futex_calls = (int64_t)stats.futex_calls;
}

extern const struct probe_row shared_task_rows[];

const struct executor fibers_shared_executor = {
    .name = "fibers-shared",
    .about = "fibers on shared, locked queues, with a scheduler fiber per worker",
    .fibers = true,
    .pins = true,
    .host = host,
    .run = run,
    .count = count,
    .probes = (const struct probe_row *const[]){shared_task_rows, NULL},
};
