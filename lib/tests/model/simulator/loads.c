/* The first four have the shapes and default widths of weft-bench's graphs of those names. */
#include "loads.h"

#include "model.h"
#include "os/os.h"

enum { MOST_WORKERS = 256, LANES_PER_WORKER = 8, STEPS = 32, JOBS_PER_WORKER = 32 };
enum { BUSY_ROUNDS = 10000 };

static struct lane {
    OWN_LINES weft_progress ready;
    uint64_t values[2];
    OWN_LINES weft_progress emptied;
} lanes[LANES_PER_WORKER * MOST_WORKERS];

static OWN_LINES struct {
    size_t width;
    uint64_t base; /* the steps of all earlier rounds */
} graph;
static OWN_LINES uint64_t carry;

/* Real tasks differ by a few cycles, so cores never stay in lockstep. */
static void compute(int64_t ns)
{
    model_compute(ns - 1 + model_random(3));
}

static void do_task(void *unused)
{
    (void)unused;
    compute(setting.grain);
}

static int64_t run_lanes(int per_worker, weft_range_fn *fn)
{
    graph.width = (size_t)per_worker * (size_t)setting.workers;
    weft_for(graph.width, 1, WEFT_PRIORITY_NORMAL, fn, NULL);
    graph.base += STEPS;
    return (int64_t)graph.width * STEPS;
}

/* ---- Recursion and loops ---- */

struct subtree {
    uint64_t leaves, sum;
};

static void run_subtree(void *arg)
{
    struct subtree *tree = arg;
    if (tree->leaves == 1) {
        tree->sum = carry;
        do_task(NULL);
        return;
    }
    struct subtree left = {tree->leaves / 2, 0}, right = {tree->leaves - left.leaves, 0};
    weft_join(run_subtree, &left, run_subtree, &right);
    tree->sum = left.sum + right.sum;
}

static int64_t tree(void)
{
    struct subtree whole = {512 * (uint64_t)setting.workers, 0};
    run_subtree(&whole);
    carry = whole.sum + 1;
    return (int64_t)whole.leaves;
}

static void run_step_task(size_t task, size_t end, void *unused)
{
    (void)end;
    uint64_t input = lanes[task].values[0] + carry;
    do_task(unused);
    lanes[task].values[0] = input;
}

static int64_t fork_join(void)
{
    size_t width = LANES_PER_WORKER * (size_t)setting.workers;
    for (int step = 0; step < STEPS; step++) {
        weft_for(width, 1, WEFT_PRIORITY_NORMAL, run_step_task, NULL);
        carry += lanes[model_random((int)width)].values[0];
    }
    return (int64_t)width * STEPS;
}

/* ---- Jobs that wait for each other ---- */

static void run_stage(size_t stage, size_t end, void *unused)
{
    struct lane *in = &lanes[stage], *out = end < graph.width ? in + 1 : NULL;
    for (uint64_t item = graph.base, last = item + STEPS * graph.width; item < last; item++) {
        uint64_t value = item;
        if (stage > 0) {
            weft_progress_wait(&in->ready, item + 1);
            value = in->values[item % 2];
            weft_progress_set(&in->emptied, item + 1);
        }
        do_task(unused);
        if (out) {
            weft_progress_wait(&out->emptied, item ? item - 1 : 0);
            out->values[item % 2] = value;
            weft_progress_set(&out->ready, item + 1);
        }
    }
}

/* Its rounds grow with its width, so that filling it and emptying it count for little. */
static int64_t pipeline(void)
{
    int64_t tasks = run_lanes(4, run_stage) * (int64_t)graph.width;
    graph.base += STEPS * (graph.width - 1);
    return tasks;
}

static void run_iterations(size_t lane, size_t end, void *unused)
{
    (void)unused;
    struct lane *own = &lanes[lane], *next = &lanes[end % graph.width];
    int64_t tail = setting.grain / (int64_t)(graph.width + 1);
    for (uint64_t lap = graph.base, last = lap + STEPS; lap < last; lap++) {
        compute(setting.grain - tail);
        weft_progress_wait(&own->ready, lane == 0 ? lap : lap + 1);
        uint64_t carried = own->values[0];
        model_compute(tail);
        next->values[0] = carried + 1;
        weft_progress_set(&next->ready, lap + 1);
    }
}

static int64_t wavefront(void)
{
    return run_lanes(4, run_iterations);
}

/* Its tasks take from 0.4 to 1.6 grains, and each needs both neighbours' last. */
static void run_column(size_t column, size_t end, void *unused)
{
    (void)unused;
    struct lane *left = &lanes[(column ? column : graph.width) - 1];
    struct lane *right = &lanes[end % graph.width];
    for (uint64_t step = graph.base, last = step + STEPS; step < last; step++) {
        weft_progress_wait(&left->ready, step);
        weft_progress_wait(&right->ready, step);
        uint64_t input = left->values[step % 2] + right->values[step % 2];
        compute(setting.grain * (400 + model_random(1201)) / 1000);
        lanes[column].values[(step + 1) % 2] = input;
        weft_progress_set(&lanes[column].ready, step + 1);
    }
}

static int64_t stencil(void)
{
    return run_lanes(LANES_PER_WORKER, run_column);
}

/* ---- Many jobs on one counter ---- */

static int64_t batch(void)
{
    static weft_job jobs[JOBS_PER_WORKER * MOST_WORKERS];
    int count = JOBS_PER_WORKER * setting.workers;
    for (int i = 0; i < count && !jobs[i].fn; i++)
        jobs[i].fn = do_task;
    weft_counter done = {0};
    weft_kick_batch(jobs, (size_t)count, &done);
    weft_wait(&done, 0);
    return count;
}

static OWN_LINES weft_counter submitted;

static void submit_all(void *scheduler)
{
    for (int left = JOBS_PER_WORKER * setting.workers; left > 0; left--)
        EXPECT(weft_submit(scheduler, &(weft_job){.fn = do_task}, &submitted) == 0);
}

static int64_t submits(void)
{
    EXPECT(weft_blocking(submit_all, weft_current()) == 0);
    weft_wait(&submitted, 0);
    return (int64_t)JOBS_PER_WORKER * setting.workers;
}

/* A tree whose every node goes through the one inbox, as in a pool with a single queue. */
static void submit_halves(void *arg)
{
    uintptr_t leaves = (uintptr_t)arg;
    if (leaves == 1)
        do_task(NULL);
    for (uintptr_t half = 0; half < 2 && leaves > 1; half++) {
        const weft_job job = {.fn = submit_halves, .arg = (void *)((leaves + half) / 2)};
        EXPECT(weft_submit(weft_current(), &job, &submitted) == 0);
    }
}

static int64_t one_queue(void)
{
    intptr_t leaves = (intptr_t)JOBS_PER_WORKER * setting.workers;
    submit_halves((void *)leaves);
    weft_wait(&submitted, 0);
    return leaves;
}

/* ---- One long task for each worker: the round lasts a grain and the time to wake them ---- */

static void do_range(size_t begin, size_t end, void *unused)
{
    (void)begin, (void)end;
    do_task(unused);
}

static int64_t wake(void)
{
    weft_for((size_t)setting.workers, 1, WEFT_PRIORITY_NORMAL, do_range, NULL);
    return setting.workers;
}

/* ---- Each worker has work of its own, for long ---- */

static void kick_and_wait(size_t begin, size_t end, void *unused)
{
    (void)begin, (void)end, (void)unused;
    for (int round = 0; round < BUSY_ROUNDS; round++) {
        weft_counter done = {0};
        weft_kick(&(weft_job){.fn = do_task}, &done);
        weft_wait(&done, 0);
    }
}

static int64_t busy(void)
{
    weft_for((size_t)setting.workers, 1, WEFT_PRIORITY_NORMAL, kick_and_wait, NULL);
    return (int64_t)setting.workers * BUSY_ROUNDS;
}

const struct load loads[] = {
    {"tree", tree, false},
    {"fork-join", fork_join, false},
    {"pipeline", pipeline, false},
    {"wavefront", wavefront, false},
    {"stencil", stencil, false},
    {"batch", batch, false},
    {"submits", submits, false},
    {"one-queue", one_queue, false},
    {"wake", wake, true},
    {"busy", busy, false},
    {0},
};
