/* weft_quit, and jobs that weft_stop keeps. */
#include "case.h"

enum { ROWS = 200, STEPS = 4 };

typedef struct row {
    struct row *above;
    weft_counter steps;
    int *owned;
} row;

static atomic_int freed;

/* The guide's recipe: leave early, but give every signal and free what the job owns. */
static void do_row(void *arg)
{
    row *r = arg;
    for (int step = 1; step <= STEPS && !weft_stopping(scheduler); step++) {
        if (r->above)
            weft_wait(&r->above->steps, -step);
        weft_counter_add(&r->steps, -1);
    }
    weft_counter_add(&r->steps, -STEPS);
    free(r->owned);
    freed++;
}

typedef struct ending {
    void (*end)(weft_scheduler *);
    unsigned flags;
} ending;

/* The last row has started and waits for rows that have not, some of them not yet kicked. */
static void end_in_the_middle(void *arg)
{
    const ending *e = arg;
    row *rows = allocate(ROWS, sizeof *rows);
    for (int i = 0; i < ROWS; i++)
        rows[i] = (row){.above = i ? &rows[i - 1] : NULL, .owned = allocate(1, sizeof(int))};
    weft_counter done = {0};
    held_workers others;
    hold_other_workers(&others);
    spawn_until_it_waits((weft_job){.fn = do_row, .arg = &rows[ROWS - 1]}, &done);
    for (int i = 0; i < ROWS - 1; i++) {
        if (i == ROWS / 2)
            e->end(scheduler);
        weft_kick(&(weft_job){.fn = do_row, .arg = &rows[i], .flags = e->flags}, &done);
    }
    release_workers(&others);
    weft_wait(&done, 0);
    free(rows);
}

static void check_ending(ending e)
{
    freed = 0;
    start_scheduler(DEFAULTS);
    CHECK_EQ(weft_run(scheduler, end_in_the_middle, &e), -ECANCELED);
    CHECK_EQ(freed, ROWS);
    CHECK_EQ(stats().discarded, 0);
    finish_scheduler();
}

CASE(quit, runs_every_job_so_that_nothing_hangs_or_leaks)
{
    check_ending((ending){weft_quit, 0});
}

CASE(stop, runs_the_jobs_that_it_must_keep)
{
    check_ending((ending){weft_stop, WEFT_JOB_KEEP});
    check_ending((ending){weft_stop, WEFT_JOB_KEEP | WEFT_JOB_MAIN_THREAD});
    check_ending((ending){weft_stop, WEFT_JOB_KEEP | WEFT_JOB_STICKY});
}

CASE(quit, refuses_runs_and_submits)
{
    atomic_int runs = 0;
    weft_counter done = {0};
    weft_job job = {.fn = increment, .arg = &runs, .flags = WEFT_JOB_KEEP};
    start_scheduler(DEFAULTS);
    CHECK(!weft_stopping(scheduler));
    weft_quit(scheduler);
    CHECK(weft_stopping(scheduler));
    CHECK_EQ(weft_run(scheduler, increment, &runs), -ECANCELED);
    CHECK_EQ(weft_submit(scheduler, &job, &done), -ECANCELED);
    CHECK_EQ(weft_counter_value(&done), 0);
    finish_scheduler();
    CHECK_EQ(runs, 0);
}

static void quit_and_then_stop(void *runs)
{
    weft_quit(scheduler);
    CHECK(!weft_discarding());
    run_many(3, increment, runs);
    weft_stop(scheduler);
    CHECK(weft_discarding());
    run_many(5, increment, runs);
}

CASE(quit, can_be_followed_by_a_stop)
{
    atomic_int runs = 0;
    start_scheduler(DEFAULTS);
    CHECK_EQ(weft_run(scheduler, quit_and_then_stop, &runs), -ECANCELED);
    CHECK(!weft_discarding());
    finish_scheduler();
    CHECK_EQ(runs, 3);
}

static void change_workers(void *moved)
{
    int before = weft_worker_index();
    migrate(do_nothing, NULL);
    *(bool *)moved = weft_worker_index() != before;
}

CASE(flags, a_kept_job_is_free_to_move)
{
    bool moved = false;
    weft_counter done = {0};
    start_scheduler(DEFAULTS);
    spawn_job((weft_job){.fn = change_workers, .arg = &moved, .flags = WEFT_JOB_KEEP}, &done);
    weft_wait(&done, 0);
    finish_scheduler();
    CHECK_EQ(moved, workers > 1);
}
