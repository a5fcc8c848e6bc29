/* thread-per-task: every task gets a new thread, which is joined at its end. The C
 * library reuses the stacks. */
#include <stdlib.h>

#include "runner/placement.h"
#include "runner/tally.h"
#include "runtimes/threads/futex_signal.h"

struct task {
    pthread_t thread;
    indexed_fn *fn;
    range_fn *range; /* instead of fn */
    size_t index;
    void *arg;
};

static void *run_task(void *arg)
{
    const struct task *task = arg;
    thread_arrived();
    if (task->fn)
        task->fn(task->index, task->arg);
    else
        task->range(task->index, task->index + 1, task->arg);
    return NULL;
}

static void start(struct task *slot, struct task task)
{
    *slot = task;
    slot->thread = start_thread(run_task, slot);
}

static void join(const struct task *task)
{
    tally_add(TALLY_WAITS);
    if (pthread_tryjoin_np(task->thread, NULL) != 0) {
        tally_add(TALLY_SUSPENSIONS);
        pthread_join(task->thread, NULL);
    }
}

static void for_each(size_t count, range_fn *fn, void *arg)
{
    if (count == 0)
        return;
    struct task *tasks = needed(malloc(count * sizeof *tasks));
    for (size_t i = 1; i < count; i++)
        start(&tasks[i], (struct task){.range = fn, .index = i, .arg = arg});
    fn(0, 1, arg);
    for (size_t i = 1; i < count; i++)
        join(&tasks[i]);
    free(tasks);
}

static void sequence(size_t count, size_t window, indexed_fn *fn, void *arg)
{
    struct task *tasks = needed(calloc(window, sizeof *tasks));
    for (size_t i = 0; i < count + window; i++) {
        if (i >= window)
            join(&tasks[i % window]);
        if (i < count)
            start(&tasks[i % window], (struct task){.fn = fn, .index = i, .arg = arg});
    }
    free(tasks);
}

static const struct waiting_ops ops = {
    .for_each = for_each,
    .sequence = sequence,
    .post = sleeping_post,
    .wait = sleeping_wait,
};

static const char *refusal(const struct scenario *scenario)
{
    return scenario->recursive ? "a thread per leaf passes the system's limit on a large machine"
                               : NULL;
}

static void run(const struct scenario *scenario, void *graph)
{
    scenario->run_waiting(graph, &ops);
}

static void count(struct wait_counts *counts)
{
    tally_total(counts);
    counts->futex_calls = -1; /* pthread_join makes some that are not seen here */
}

const struct executor thread_per_task_executor = {
    .name = "thread-per-task",
    .about = "a new thread for every task",
    .refusal = refusal,
    .run = run,
    .count = count,
};
