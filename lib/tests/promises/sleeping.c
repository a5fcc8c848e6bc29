/* No wake-up is lost, and idle workers cost nothing. */
#include "case.h"

#include <unistd.h>

/* Delays that sweep over the moment at which a spinning worker gives up and parks. */
static int64_t delay_of_round(int round)
{
    return (int64_t)(round * 37 % 256) << (round % 4 * 3 + 1);
}

static void compute_for(int64_t ns)
{
    for (int64_t end = weft_now() + ns; weft_now() < end;)
        continue;
}

ANY_CASE(wake_ups, a_job_wakes_a_worker_that_is_about_to_park)
{
    atomic_int runs = 0;
    bool has_the_only_worker = workers == 1 && weft_current();
    for (int round = 1; round <= scaled(600); round++) {
        compute_for(delay_of_round(round));
        spawn(increment, &runs, NULL);
        if (has_the_only_worker)
            weft_yield();
        compute_until(&runs, round);
    }
    CHECK_EQ(runs, scaled(600));
}

typedef struct echo {
    weft_semaphore call;
    atomic_int answers;
} echo;

static void call_after_delays(void *arg)
{
    echo *e = arg;
    for (int round = 1; round <= scaled(600); round++) {
        compute_for(delay_of_round(round));
        weft_semaphore_release(&e->call, 1);
        compute_until(&e->answers, round);
    }
}

ANY_CASE(wake_ups, a_signal_wakes_a_waiter_whose_thread_is_about_to_park)
{
    echo e = {0};
    pthread_t caller = start_thread(call_after_delays, &e);
    for (int round = 1; round <= scaled(600); round++) {
        weft_semaphore_acquire(&e.call);
        e.answers++;
    }
    join_thread(caller);
    CHECK_EQ(weft_semaphore_acquire_until(&e.call, 0), -ETIMEDOUT);
}

static void kick_to_main_thread(void *runs)
{
    for (int round = 1; round <= scaled(400); round++) {
        compute_for(delay_of_round(round));
        spawn_job((weft_job){.fn = increment, .arg = runs, .flags = WEFT_JOB_MAIN_THREAD}, NULL);
        compute_until(runs, round);
    }
}

JOB_CASE(wake_ups, a_main_thread_job_wakes_the_main_thread)
{
    atomic_int runs = 0;
    join_thread(start_thread(kick_to_main_thread, &runs));
    CHECK_EQ(runs, scaled(400));
}

/* Takers whose deadlines keep falling just as a giver comes. */
typedef struct race {
    weft_semaphore tokens;
    weft_channel *channel;
    weft_mutex mutex;
    int under_mutex;
    atomic_int taken;
    atomic_int received;
    atomic_int locked;
    atomic_int over;
} race;

static void take_impatiently(void *arg)
{
    race *r = arg;
    for (int round = 0; !r->over; round++) {
        int64_t patience = delay_of_round(round) / 4;
        char item;
        r->taken += weft_semaphore_acquire_until(&r->tokens, weft_now() + patience) == 0;
        r->received += weft_channel_receive_until(r->channel, &item, weft_now() + patience) == 0;
        if (weft_mutex_lock_until(&r->mutex, weft_now() + patience) == 0) {
            r->under_mutex++;
            r->locked++;
            weft_mutex_unlock(&r->mutex);
        }
    }
}

ANY_CASE(wake_ups, a_time_out_that_races_with_a_signal_loses_and_invents_nothing)
{
    race r = {0};
    weft_counter done = {0};
    int rounds = scaled(600);
    int sent = 0;
    CHECK_OK(weft_channel_create(&r.channel, 1, 0));
    pthread_t thread = start_thread(take_impatiently, &r);
    spawn_many(3, take_impatiently, &r, &done);
    for (int round = 0; round < rounds; round++) {
        weft_mutex_lock(&r.mutex);
        weft_sleep(delay_of_round(round) / 4);
        weft_mutex_unlock(&r.mutex);
        weft_semaphore_release(&r.tokens, 1);
        sent += weft_channel_send_until(r.channel, "x", weft_now() + delay_of_round(round)) == 0;
    }
    r.over = 1;
    weft_wait(&done, 0);
    join_thread(thread);
    while (weft_semaphore_acquire_until(&r.tokens, 0) == 0)
        r.taken++;
    CHECK_EQ(r.taken, rounds);
    CHECK_EQ(r.received, sent);
    CHECK_EQ(r.under_mutex, r.locked);
    CHECK_OK(weft_mutex_trylock(&r.mutex));
    weft_mutex_unlock(&r.mutex);
    weft_channel_destroy(r.channel);
}

/* However loaded the machine, threads that neither spin nor wake come to rest. */
static void check_all_come_to_rest(void)
{
    long before = -1;
    long after = await_other_threads_asleep();
    for (int windows = 0; before != after; windows++) {
        CHECK_THAT(windows < 100, "threads keep waking: %ld times in 0.12 s", after - before);
        usleep(120000);
        before = after;
        after = await_other_threads_asleep();
    }
}

static void watch_then_set(void *event)
{
    check_all_come_to_rest();
    weft_event_set(event);
}

static void doze(void *event)
{
    CHECK_OK(weft_event_wait_until(event, weft_now() + HOUR));
}

static void work_then_doze(void *unused)
{
    weft_event watched = {0};
    run_many(100, do_nothing, unused);
    CHECK_OK(weft_blocking(do_nothing, unused));
    pthread_t watcher = start_thread(watch_then_set, &watched);
    run_many(20, doze, &watched);
    join_thread(watcher);
}

CASE(idle, nothing_stirs_while_jobs_sleep)
{
    skip_if(UNDER_TSAN, "TSan has a thread that keeps waking");
    run_root(DEFAULTS, work_then_doze, NULL);
}

CASE(idle, nothing_stirs_between_runs)
{
    skip_if(UNDER_TSAN, "TSan has a thread that keeps waking");
    start_scheduler(DEFAULTS);
    CHECK_OK(weft_run(scheduler, do_nothing, NULL));
    run_many(100, do_nothing, NULL);
    check_all_come_to_rest();
    finish_scheduler();
}

static void nap_briefly(void *unused)
{
    for (int round = 0; round < 400; round++) {
        spawn(do_nothing, unused, NULL); /* its worker turns to normal priority during the nap */
        int64_t due = weft_now() + (1 + round % 80) * MICROSECOND; /* some as a search ends */
        weft_sleep(due - weft_now());
        CHECK(weft_now() >= due);
    }
}

static void nap_at_each_priority(void *unused)
{
    (void)unused;
    for (int priority = WEFT_PRIORITY_LOW; priority <= WEFT_PRIORITY_HIGH; priority++) {
        weft_counter done = {0};
        spawn_job((weft_job){.fn = nap_briefly, .priority = priority, .flags = WEFT_JOB_STICKY},
                  &done);
        weft_wait(&done, 0);
    }
}

CASE(idle, a_searcher_resumes_a_tied_job_whose_timer_it_fired)
{
    run_root(DEFAULTS, nap_at_each_priority, NULL);
}
