/* Ready work starts soon, background work leaves the main thread alone, and a feature costs
 * only while it acts. All of it is checked by counting, not by the clock. */
#include "case.h"

#include <limits.h>

/* ---- Loads that keep a worker busy, and call `step` once between two boundaries ---- */

typedef struct load {
    void (*step)(struct load *);
    atomic_int steps, started;
    atomic_int over;
    int started_at;
    weft_event event;
    weft_counter done;
} load;

static void take_step(void *arg)
{
    load *l = arg;
    l->steps++;
    l->step(l);
}

static void step_in_range(size_t begin, size_t end, void *l)
{
    (void)begin, (void)end;
    take_step(l);
}

static void load_of_ranges(void *arg)
{
    for (load *l = arg; !l->over;)
        weft_for(100, 1, WEFT_PRIORITY_NORMAL, step_in_range, l);
}

static void load_of_joins(void *arg)
{
    for (load *l = arg; !l->over;)
        weft_join(take_step, l, do_nothing, NULL);
}

static void load_of_kicks(void *arg)
{
    for (load *l = arg; !l->over;)
        run_many(10, take_step, l);
}

static void load_of_waits_that_are_over(void *arg)
{
    weft_progress progress = {0};
    for (load *l = arg; !l->over; take_step(l))
        weft_progress_wait(&progress, 0);
}

static weft_fn *const loads[] = {load_of_ranges, load_of_joins, load_of_kicks,
                                 load_of_waits_that_are_over};

/* ---- Ready work ---- */

enum { WARM_STEPS = 3000, BACKLOG = 500 };

static void end_the_load(void *arg)
{
    load *l = arg;
    l->started_at = l->steps;
    l->over = 1;
}

static void end_it_when_woken(void *l)
{
    weft_event_wait(&((load *)l)->event);
    end_the_load(l);
}

static void wake_it(void *l)
{
    weft_event_set(&((load *)l)->event);
}

static void submit_it(void *arg)
{
    load *l = arg;
    CHECK_OK(weft_submit(scheduler, &(weft_job){.fn = end_the_load, .arg = l}, &l->done));
}

static weft_fn *make_ready;
static bool from_a_thread;

static void ready_one_when_warm(load *l)
{
    if (l->steps != WARM_STEPS)
        return;
    if (from_a_thread)
        join_thread(start_thread(make_ready, l));
    else
        make_ready(l);
}

SOLO_CASE(promptness, a_woken_or_submitted_job_starts_within_two_boundaries)
{
    for (size_t way = 0; way < 4 * COUNT_OF(loads); way++) {
        load l = {.step = ready_one_when_warm};
        from_a_thread = way & 1;
        make_ready = way & 2 ? submit_it : wake_it;
        if (make_ready == wake_it)
            spawn_until_it_waits((weft_job){.fn = end_it_when_woken, .arg = &l}, &l.done);
        /* Such a wait does not look at jobs that have only just parked; the next tick does. */
        int most = loads[way / 4] == load_of_waits_that_are_over && !(way & 2) ? INT_MAX : 2;
        loads[way / 4](&l);
        weft_wait(&l.done, 0);
        CHECK_THAT(l.started_at - WARM_STEPS <= most, "in way %d it took %d boundaries", (int)way,
                   l.started_at - WARM_STEPS);
    }
}

enum { LONG_JOBS = 16, LONG_JOBS_BEFORE_WAKE = 6 };

/* Longer than a tick, so that each boundary has a turn to give to the jobs that lie below. */
static void long_step(load *l)
{
    for (int64_t end = weft_now() + 6 * MILLISECOND; !l->over && weft_now() < end;)
        continue;
    if (l->steps == LONG_JOBS_BEFORE_WAKE)
        wake_it(l);
}

SOLO_CASE(promptness, a_woken_job_is_not_passed_over_among_long_jobs)
{
    load l = {.step = long_step};
    spawn_until_it_waits((weft_job){.fn = end_it_when_woken, .arg = &l}, &l.done);
    run_many(LONG_JOBS, take_step, &l);
    weft_wait(&l.done, 0);
    CHECK_LE(l.started_at - LONG_JOBS_BEFORE_WAKE, 2);
}

static void idle_step(load *l)
{
    (void)l;
}

JOB_CASE(promptness, a_sleeper_wakes_though_no_worker_ever_runs_dry)
{
    for (size_t way = 0; way < COUNT_OF(loads); way++) {
        load l = {.step = idle_step};
        spawn_many(workers, loads[way], &l, &l.done);
        while (l.steps == 0)
            weft_sleep(MILLISECOND);
        weft_sleep(MILLISECOND);
        l.over = 1;
        weft_wait(&l.done, 0);
        CHECK_LT(0, l.steps);
    }
}

static void start_and_stay(void *arg)
{
    load *l = arg;
    if (++l->started == BACKLOG)
        end_the_load(l);
    weft_event_wait(&l->event);
}

static void submit_a_backlog_when_warm(load *l)
{
    for (int i = 0; i < BACKLOG && l->steps == WARM_STEPS; i++)
        CHECK_OK(weft_submit(scheduler, &(weft_job){.fn = start_and_stay, .arg = l}, &l->done));
}

SOLO_CASE(promptness, a_backlog_starts_in_linear_time_and_leaves_the_load_a_share)
{
    for (size_t way = 0; way < COUNT_OF(loads); way++) {
        load l = {.step = submit_a_backlog_when_warm};
        loads[way](&l);
        weft_event_set(&l.event);
        weft_wait(&l.done, 0);
        int steps = l.started_at - WARM_STEPS;
        CHECK_THAT(BACKLOG / 64 <= steps && steps <= 4 * BACKLOG, "load %d took %d steps meanwhile",
                   (int)way, steps);
    }
}

/* ---- The main thread ---- */

static void stay_off_the_main_thread(void *runs)
{
    CHECK(weft_worker_index() != 0);
    weft_sleep(50 * MICROSECOND);
    CHECK(weft_worker_index() != 0);
    increment(runs);
}

static void rest_beside_background_work(void *unused)
{
    (void)unused;
    atomic_int runs = 0;
    weft_counter done = {0};
    const weft_job job = {stay_off_the_main_thread, &runs, WEFT_PRIORITY_LOW, 0, NULL};
    for (int frame = 1; frame <= 20; frame++) {
        for (int i = 0; i < 5; i++) {
            weft_kick(&job, &done);
            CHECK_OK(weft_submit(scheduler, &job, &done));
        }
        weft_yield();
        run_many(3, do_nothing, NULL);
        sleep_until_count(&runs, 10 * frame);
    }
    weft_wait(&done, 0);
}

CASE(main_thread, starts_no_background_work_that_the_root_does_not_join)
{
    run_root((weft_config){.workers = workers + 1}, rest_beside_background_work, NULL);
}

static void join_background_work_alone(void *runs)
{
    held_workers others;
    hold_other_workers(&others);
    weft_counter done = {0};
    for (int i = 0; i < 10; i++)
        weft_kick(&(weft_job){.fn = increment, .arg = runs, .priority = WEFT_PRIORITY_LOW}, &done);
    weft_wait(&done, 0);
    release_workers(&others);
}

CASE(main_thread, runs_the_background_work_that_the_root_joins)
{
    atomic_int runs = 0;
    run_root(DEFAULTS, join_background_work_alone, &runs);
    CHECK_EQ(runs, 10);
}

typedef struct frames {
    int64_t began;
    atomic_int count;
} frames;

/* Were it on worker 0, the next run could not start. After a second it may go there. */
static void outlast_a_frame(void *arg)
{
    frames *f = arg;
    if (weft_now() - f->began < 900 * MILLISECOND) {
        CHECK(weft_worker_index() != 0 || f->count == 2);
        compute_until(&f->count, 2);
    }
}

ONE_CASE(main_thread, background_work_does_not_hold_up_the_next_run)
{
    start_scheduler(DEFAULTS);
    frames f = {.began = weft_now()};
    CHECK_OK(weft_run(scheduler, increment, &f.count));
    for (int i = 0; i < 4; i++)
        spawn_job((weft_job){.fn = outlast_a_frame, .arg = &f, .priority = WEFT_PRIORITY_LOW},
                  NULL);
    weft_sleep(20 * MILLISECOND);
    CHECK_OK(weft_run(scheduler, increment, &f.count));
    finish_scheduler();
}

/* ---- Features at rest ---- */

enum { JOINS = 100000 };

/* A second half is a job of its own only where its join has left the usual path. */
static uint64_t count_slow_joins(void)
{
    uint64_t before = stats().jobs;
    for (int i = 0; i < JOINS; i++)
        weft_join(do_nothing, NULL, do_nothing, NULL);
    return stats().jobs - before;
}

static void wait_for_an_hour(void *event)
{
    CHECK_OK(weft_event_wait_until(event, weft_now() + HOUR));
}

static void use_features_and_count(void *unused)
{
    (void)unused;
    static const weft_hooks hooks;
    uint64_t plain = count_slow_joins();
    weft_event end = {0};
    weft_counter done = {0};
    weft_kick(&(weft_job){.fn = do_nothing, .priority = WEFT_PRIORITY_HIGH}, &done);
    weft_kick(&(weft_job){.fn = do_nothing, .priority = WEFT_PRIORITY_LOW}, &done);
    weft_kick(&(weft_job){.fn = do_nothing, .flags = WEFT_JOB_MAIN_THREAD}, &done);
    weft_wait(&done, 0);
    weft_set_hooks(scheduler, &hooks);
    CHECK_EQ(count_slow_joins(), JOINS);
    weft_set_hooks(scheduler, NULL);
    spawn_until_it_waits((weft_job){.fn = wait_for_an_hour, .arg = &end}, &done);
    CHECK_LE(count_slow_joins(), plain + JOINS / 20);
    weft_event_set(&end);
    weft_wait(&done, 0);
}

ONE_CASE(promptness, a_pending_timer_and_features_once_used_leave_joins_on_their_usual_path)
{
    run_root((weft_config){.workers = 1}, use_features_and_count, NULL);
}

/* ---- A busy mutex ---- */

static void hold_briefly(void *mutex)
{
    weft_mutex_lock(mutex);
    for (volatile int spins = 0; spins < 300; spins++)
        continue;
    weft_mutex_unlock(mutex);
}

static void queue_at_one_mutex(void *unused)
{
    (void)unused;
    run_many(200000, hold_briefly, &(weft_mutex){0});
    CHECK_LE(stats().stacks, 20000);
}

ONE_CASE(scale, jobs_that_queue_for_a_mutex_do_not_each_take_a_stack)
{
    run_root(DEFAULTS, queue_at_one_mutex, NULL);
}
