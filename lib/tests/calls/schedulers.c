/* weft_create, weft_run, weft_destroy, weft_stop, spinning, the idle callback, statistics. */
#include "case.h"

#include <unistd.h>

static void check_worker_count(void *unused)
{
    (void)unused;
    CHECK_EQ(weft_worker_count(), workers);
    CHECK_EQ(weft_worker_index(), 0);
    CHECK(weft_current() == scheduler);
    CHECK(weft_is_main_thread());
}

CASE(create, has_the_workers_asked_for)
{
    run_root(DEFAULTS, check_worker_count, NULL);
}

ONE_CASE(create, takes_a_null_config)
{
    atomic_int runs = 0;
    CHECK_OK(weft_create(&scheduler, NULL));
    CHECK_OK(weft_run(scheduler, increment, &runs));
    CHECK_EQ(runs, 1);
    finish_scheduler();
    weft_destroy(NULL);
}

ONE_CASE(create, refuses_fields_out_of_range)
{
    const weft_config bad[] = {
        {.workers = -1},
        {.workers = WEFT_MAX_WORKERS + 1},
        {.stack_size = 1},
        {.stack_size = WEFT_MIN_STACK_SIZE - 1},
        {.stack_size = WEFT_MAX_STACK_SIZE + 1},
        {.stack_size = SIZE_MAX},
        {.scratch_size = WEFT_MAX_SCRATCH_SIZE + 1},
        {.scratch_size = SIZE_MAX},
        {.main_idle = do_nothing, .main_idle_period_ns = -1},
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        weft_scheduler *s = NULL;
        CHECK_THAT(weft_create(&s, &bad[i]) == -EINVAL, "config %zu was not refused", i);
        CHECK(s == NULL);
    }
}

static void use_most_of_stack(void *size)
{
    size_t own_frames = instrumented() ? 8192 : 512;
    use_stack(*(size_t *)size - own_frames);
    CHECK(weft_current() == scheduler);
}

CASE(create, gives_jobs_the_stack_asked_for)
{
    size_t sizes[] = {WEFT_MIN_STACK_SIZE, 100001, 4 << 20};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        run_job((weft_config){.stack_size = sizes[i]}, use_most_of_stack, &sizes[i]);
    run_job(DEFAULTS, use_most_of_stack, &(size_t){256 << 10});
}

ONE_CASE(create, takes_the_largest_sizes)
{
    skip_if(instrumented(), "the tool shadows or limits address space");
    weft_config config = {.stack_size = WEFT_MAX_STACK_SIZE, .scratch_size = WEFT_MAX_SCRATCH_SIZE};
    run_job(config, use_most_of_stack, &(size_t){1 << 20});
}

CASE(run, gives_the_root_a_large_stack)
{
    run_root(DEFAULTS, use_most_of_stack, &(size_t){8 << 20});
    run_root((weft_config){.stack_size = 9 << 20}, use_most_of_stack, &(size_t){9 << 20});
}

CASE(run, can_be_called_again)
{
    start_scheduler(DEFAULTS);
    CHECK_EQ(weft_run(scheduler, NULL, NULL), -EINVAL);
    for (int i = 0; i < scaled(500); i++)
        CHECK_OK(weft_run(scheduler, check_worker_count, NULL));
    finish_scheduler();
}

static void run_and_succeed(void *unused)
{
    CHECK_OK(weft_run(scheduler, check_worker_count, unused));
}

CASE(run, can_move_to_another_thread)
{
    start_scheduler(DEFAULTS);
    run_and_succeed(NULL);
    join_thread(start_thread(run_and_succeed, NULL));
    run_and_succeed(NULL);
    finish_scheduler();
}

static void run_and_find_it_busy(void *unused)
{
    CHECK_EQ(weft_run(scheduler, do_nothing, unused), -EBUSY);
}

JOB_CASE(run, refuses_a_second_thread)
{
    join_thread(start_thread(run_and_find_it_busy, NULL));
}

typedef struct left_over {
    weft_event go;
    weft_counter done;
    atomic_int ended;
} left_over;

static void end_when_told(void *arg)
{
    left_over *left = arg;
    weft_event_wait(&left->go);
    left->ended++;
}

static void leave_jobs_behind(void *arg)
{
    left_over *left = arg;
    spawn_many(20, end_when_told, left, &left->done);
    weft_yield();
}

CASE(run, jobs_go_on_between_runs)
{
    left_over left = {0};
    start_scheduler(DEFAULTS);
    CHECK_OK(weft_run(scheduler, leave_jobs_behind, &left));
    CHECK_EQ(left.ended, 0);
    weft_event_set(&left.go);
    weft_wait(&left.done, 0);
    CHECK_EQ(left.ended, 20);
    finish_scheduler();
}

static void await_counter(void *counter)
{
    weft_wait(counter, 0);
}

CASE(run, main_thread_jobs_wait_for_the_next_run)
{
    atomic_int runs = 0;
    weft_counter done = {0};
    start_scheduler(DEFAULTS);
    spawn_job((weft_job){.fn = increment, .arg = &runs, .flags = WEFT_JOB_MAIN_THREAD}, &done);
    run_many(10, do_nothing, NULL);
    CHECK_EQ(weft_wait_until(&done, 0, weft_now() + 5 * MILLISECOND), -ETIMEDOUT);
    CHECK_EQ(runs, 0);
    CHECK_OK(weft_run(scheduler, await_counter, &done));
    CHECK_EQ(runs, 1);
    finish_scheduler();
}

static void sleep_then_kick(void *runs)
{
    weft_sleep(2 * MILLISECOND);
    spawn_job((weft_job){.fn = increment, .arg = runs, .priority = WEFT_PRIORITY_LOW}, NULL);
    spawn_job((weft_job){.fn = increment, .arg = runs, .flags = WEFT_JOB_MAIN_THREAD}, NULL);
    CHECK_OK(weft_blocking(increment, runs));
}

CASE(destroy, runs_what_is_left)
{
    atomic_int runs = 0;
    start_scheduler(DEFAULTS);
    spawn_many(30, sleep_then_kick, &runs, NULL);
    finish_scheduler();
    CHECK_EQ(runs, 90);
}

static void check_on_thread(void *thread)
{
    CHECK(pthread_equal(pthread_self(), *(pthread_t *)thread));
    CHECK(weft_is_main_thread());
}

CASE(destroy, runs_main_thread_jobs_on_its_caller)
{
    pthread_t self = pthread_self();
    weft_counter done = {0};
    start_scheduler(DEFAULTS);
    spawn_job((weft_job){.fn = check_on_thread, .arg = &self, .flags = WEFT_JOB_MAIN_THREAD},
              &done);
    finish_scheduler();
    CHECK_EQ(weft_counter_value(&done), 0);
}

static void set_event_late(void *event)
{
    weft_sleep(10 * MILLISECOND);
    weft_event_set(event);
}

CASE(destroy, waits_for_suspended_jobs)
{
    left_over left = {0};
    start_scheduler(DEFAULTS);
    spawn_many(5, end_when_told, &left, NULL);
    pthread_t setter = start_thread(set_event_late, &left.go);
    finish_scheduler();
    CHECK_EQ(left.ended, 5);
    join_thread(setter);
}

static void count_range(size_t begin, size_t end, void *total)
{
    atomic_fetch_add((atomic_int *)total, (int)(end - begin));
}

static void stop_with_jobs_pending(void *runs)
{
    held_workers others;
    hold_other_workers(&others);
    left_over started = {0};
    spawn_until_it_waits((weft_job){.fn = end_when_told, .arg = &started}, &started.done);

    weft_counter done = {0};
    const weft_job batch[] = {
        {.fn = increment, .arg = runs},
        {.fn = increment, .arg = runs, .priority = WEFT_PRIORITY_HIGH},
        {.fn = increment, .arg = runs, .flags = WEFT_JOB_MAIN_THREAD},
    };
    weft_kick_batch(batch, 3, &done);
    spawn_many(10, increment, runs, &done);
    CHECK(!weft_stopping(scheduler));
    weft_stop(scheduler);
    weft_stop(scheduler);
    CHECK(weft_stopping(scheduler));
    weft_kick_batch(batch, 3, &done);
    spawn(increment, runs, &done);
    release_workers(&others);
    weft_wait(&done, 0);

    atomic_int covered = 0;
    weft_for(1000, 7, WEFT_PRIORITY_NORMAL, count_range, &covered);
    CHECK_EQ(covered, 1000);
    weft_event_set(&started.go);
    weft_wait(&started.done, 0);
    CHECK_EQ(started.ended, 1);
}

CASE(stop, discards_only_jobs_that_have_not_started)
{
    atomic_int runs = 0;
    start_scheduler(DEFAULTS);
    CHECK_EQ(weft_run(scheduler, stop_with_jobs_pending, &runs), -ECANCELED);
    await_other_threads_asleep();
    CHECK_EQ(stats().discarded, 17);
    finish_scheduler();
    CHECK_EQ(runs, 0);
}

CASE(stop, refuses_runs_and_submits)
{
    atomic_int runs = 0;
    weft_counter done = {0};
    start_scheduler(DEFAULTS);
    weft_stop(scheduler);
    CHECK_EQ(weft_run(scheduler, increment, &runs), -ECANCELED);
    CHECK_EQ(weft_submit(scheduler, &(weft_job){.fn = increment, .arg = &runs}, &done), -ECANCELED);
    CHECK_EQ(weft_counter_value(&done), 0);
    finish_scheduler();
    CHECK_EQ(runs, 0);
}

static void kick_for_ever(void *done)
{
    spawn(kick_for_ever, done, done);
}

CASE(stop, ends_endless_work_from_another_thread)
{
    weft_counter done = {0};
    start_scheduler(DEFAULTS);
    spawn_many(4, kick_for_ever, &done, &done);
    weft_sleep(2 * MILLISECOND);
    weft_stop(scheduler);
    weft_wait(&done, 0);
    finish_scheduler();
    CHECK_EQ(weft_counter_value(&done), 0);
}

static void spin_and_stop_spinning(void *unused)
{
    (void)unused;
    weft_set_spin(scheduler, true);
    /* A worker that was on its way to sleep may still be counted; later none is. */
    held_workers others;
    hold_other_workers(&others);
    uint64_t sleeps = stats().sleeps;
    release_workers(&others);
    weft_sleep(10 * MILLISECOND);
    CHECK_EQ(stats().sleeps, sleeps);

    weft_set_spin(scheduler, false);
    while (stats().sleeps == sleeps)
        weft_sleep(MILLISECOND);
    await_other_threads_asleep();
}

CASE(spin, keeps_workers_awake_until_switched_off)
{
    run_root(DEFAULTS, spin_and_stop_spinning, NULL);
}

CASE(spin, does_not_hold_up_destroy)
{
    atomic_int runs = 0;
    start_scheduler(DEFAULTS);
    weft_set_spin(scheduler, true);
    spawn_many(10, increment, &runs, NULL);
    finish_scheduler();
    CHECK_EQ(runs, 10);
}

typedef struct pump {
    pthread_t main_thread;
    int calls;
    weft_event pumped;
} pump;

static void pump_events(void *arg)
{
    pump *p = arg;
    check_on_thread(&p->main_thread);
    CHECK_EQ(weft_worker_index(), -1);
    CHECK(weft_current() == NULL);
    if (++p->calls == 5)
        spawn(set_event, &p->pumped, NULL);
}

CASE(main_idle, is_called_again_and_again_as_a_plain_thread)
{
    pump p = {.main_thread = pthread_self()};
    run_root((weft_config){.main_idle = pump_events, .main_idle_arg = &p}, await_event, &p.pumped);
    CHECK_LE(5, p.calls);
}

CASE(main_idle, is_called_before_the_first_sleep_whatever_the_period)
{
    weft_event called = {0};
    weft_config config = {
        .main_idle = set_event, .main_idle_arg = &called, .main_idle_period_ns = INT64_MAX};
    run_root(config, await_event, &called);
    CHECK_OK(weft_event_wait_until(&called, 0));
}

CASE(main_idle, is_not_called_between_runs)
{
    atomic_int calls = 0;
    start_scheduler((weft_config){.main_idle = increment, .main_idle_arg = &calls});
    run_many(10, do_nothing, NULL);
    weft_sleep(5 * MILLISECOND);
    CHECK_EQ(calls, 0);
    finish_scheduler();
}

typedef struct rally {
    weft_scheduler *home[2];
    weft_semaphore turn[2];
    int strokes;
} rally;

static void play_rally(void *arg)
{
    rally *r = arg;
    int side = weft_current() == r->home[1];
    for (int i = 0; i < 200; i++) {
        weft_semaphore_acquire(&r->turn[side]);
        CHECK(weft_current() == r->home[side]);
        CHECK_EQ(r->strokes++ % 2, side);
        weft_semaphore_release(&r->turn[!side], 1);
    }
}

static void destroy_scheduler(void *s)
{
    weft_destroy(s);
}

JOB_CASE(schedulers, two_share_objects_and_keep_their_jobs)
{
    rally r = {.home = {scheduler}};
    weft_counter done = {0};
    CHECK_OK(weft_create(&r.home[1], &(weft_config){.workers = workers}));
    CHECK_OK(weft_submit(r.home[1], &(weft_job){.fn = play_rally, .arg = &r}, &done));
    spawn(play_rally, &r, &done);
    weft_semaphore_release(&r.turn[0], 1);
    weft_wait(&done, 0);
    CHECK_EQ(r.strokes, 400);
    CHECK_OK(weft_blocking(destroy_scheduler, r.home[1]));
}

static void run_a_known_load(void *unused)
{
    (void)unused;
    atomic_int covered = 0;
    run_many(100, do_nothing, NULL);
    weft_for(50, 1, WEFT_PRIORITY_NORMAL, count_range, &covered);
}

CASE(stats, count_jobs_and_suspensions)
{
    start_scheduler(DEFAULTS);
    CHECK_EQ(stats().jobs, 0);
    CHECK_OK(weft_run(scheduler, run_a_known_load, NULL));
    await_other_threads_asleep();
    weft_stats before = stats();
    CHECK_EQ(before.jobs, 1 + 100 + 50);
    CHECK_EQ(before.live_fibers, 0);
    CHECK_EQ(before.discarded, 0);
    CHECK_LE(before.near_steals, before.steals);

    left_over left = {0};
    spawn_many(30, end_when_told, &left, &left.done);
    while (stats().live_fibers < 30)
        usleep(100);
    await_other_threads_asleep();
    CHECK_EQ(stats().live_fibers, 30);
    CHECK_EQ(stats().suspensions - before.suspensions, 30);
    CHECK_LE(30, stats().stacks);
    CHECK_LT(0, stats().sleeps);

    weft_event_set(&left.go);
    weft_wait(&left.done, 0);
    await_other_threads_asleep();
    CHECK_EQ(stats().live_fibers, 0);
    finish_scheduler();
}

SOLO_CASE(stats, count_steals)
{
    /* Each held worker took its job from this one. */
    CHECK_LE(workers - 1, stats().steals);
    if (workers == 1)
        CHECK_EQ(stats().steals, 0);
}

CASE(stats, know_the_deepest_stack_but_not_the_roots)
{
    size_t used = 150 << 10;
    start_scheduler(DEFAULTS);
    CHECK_OK(weft_run(scheduler, use_most_of_stack, &(size_t){1 << 20}));
    CHECK_LT(weft_deepest_stack(scheduler), 64 << 10);
    run_many(1, use_most_of_stack, &used);
    size_t deepest = weft_deepest_stack(scheduler);
    CHECK_EQ(deepest % page_size(), 0);
    CHECK_LE(used - (16 << 10), deepest);
    CHECK_LE(deepest, used + (16 << 10) + 2 * page_size());
    finish_scheduler();
}
