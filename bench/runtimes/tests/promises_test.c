/* What tasks.h promises a scenario, on every built-in executor that can wait, and
 * the calls of shared_fibers.h that no executor uses. Tasks only take notes here:
 * Criterion cannot assert on another thread. */
#include <criterion/criterion.h>
#include <sched.h>
#include <string.h>
#include <time.h>

#include "runner/executor.h"
#include "runtimes/shared_fibers/shared_fibers.h"

TestSuite(promises, .timeout = 120);

enum { TASKS = 120, WINDOW = 5, BRANCHES = 3 };

struct notes {
    const struct waiting_ops *ops;
    int ended[TASKS];
    int branch_runs[TASKS][BRANCHES];
    int early_starts, early_joins;
};

static void run_branches(size_t begin, size_t end, void *arg)
{
    int *runs = arg;
    for (size_t i = begin; i < end; i++)
        runs[i]++;
}

/* Nothing but the window holds these tasks back, and some are slow. */
static void run_task(size_t index, void *arg)
{
    struct notes *notes = arg;
    if (index >= WINDOW && !__atomic_load_n(&notes->ended[index - WINDOW], __ATOMIC_ACQUIRE))
        __atomic_add_fetch(&notes->early_starts, 1, __ATOMIC_RELAXED);
    if (index % 13 == 0)
        nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
    notes->ops->for_each(BRANCHES, run_branches, notes->branch_runs[index]);
    for (size_t i = 0; i < BRANCHES; i++)
        if (notes->branch_runs[index][i] != 1)
            __atomic_add_fetch(&notes->early_joins, 1, __ATOMIC_RELAXED);
    __atomic_add_fetch(&notes->ended[index], 1, __ATOMIC_RELEASE);
}

static void run_waiting(void *arg, const struct waiting_ops *ops)
{
    struct notes *notes = arg;
    notes->ops = ops;
    ops->for_each(0, run_branches, NULL);
    ops->sequence(0, WINDOW, run_task, NULL);
    ops->sequence(TASKS, WINDOW, run_task, notes);
}

static const struct scenario note_taker = {.name = "notes", .run_waiting = run_waiting};
static const struct executor *under_test;

static void run_root(void *notes)
{
    under_test->run(&note_taker, notes);
}

Test(promises, a_window_holds_and_nested_loops_are_joined)
{
    size_t tried = 0;
    for (const struct executor *const *row = executors; *row; row++) {
        under_test = *row;
        if (under_test == &serial_executor || executor_refusal(under_test, &note_taker))
            continue;
        tried++;
        for (size_t workers = 1; workers <= 8; workers *= 2) {
            struct notes notes = {0};
            struct sample_request request = {.workers = workers, .graph.cores = workers};
            if (under_test->host)
                cr_assert_eq(under_test->host(&request, run_root, &notes), 0);
            else
                run_root(&notes);
            cr_assert_eq(notes.early_starts, 0, "%s, %zu workers", under_test->name, workers);
            cr_assert_eq(notes.early_joins, 0, "%s, %zu workers", under_test->name, workers);
            for (size_t i = 0; i < TASKS; i++)
                cr_assert_eq(notes.ended[i], 1, "%s, task %zu", under_test->name, i);
        }
    }
    cr_assert_eq(tried, 8);
}

static char order[8];

static void note_letter(void *letter)
{
    order[strlen(order)] = *(const char *)letter;
}

static void kick_in_two_priorities(void *arg)
{
    (void)arg;
    struct shared_counter done = {0};
    shared_kick(note_letter, "a", false, &done);
    shared_kick(note_letter, "b", false, &done);
    shared_kick(note_letter, "H", true, &done);
    shared_wait(&done, 0);
    shared_kick(note_letter, "c", false, NULL);
    shared_yield();
    note_letter("!");
}

Test(promises, shared_fibers_run_by_priority_then_in_order)
{
    shared_run(1, NULL, kick_in_two_priorities, NULL);
    cr_assert_str_eq(order, "Habc!");
}

static struct shared_mutex mutex;
static int guarded;

static void add_under_mutex(size_t begin, size_t end, void *arg)
{
    (void)arg;
    shared_mutex_lock(&mutex);
    int seen = guarded;
    shared_yield();
    guarded = seen + (int)(end - begin);
    shared_mutex_unlock(&mutex);
}

static void contend(void *arg)
{
    struct shared_counter done = {0};
    shared_kick_range(700, add_under_mutex, arg, &done);
    shared_wait(&done, 0);
}

Test(promises, a_shared_fibers_mutex_holds_over_a_yield)
{
    shared_run(3, NULL, contend, NULL);
    cr_assert_eq(guarded, 700);
}
