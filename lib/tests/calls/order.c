/* What has begun goes before what has not, so stacks do not pile up; and nobody
 * waits behind a job that cannot run. */
#include "case.h"

enum { BULK = 3000, FEW_STACKS = BULK / 20 };

static void fork_twice(void *depth)
{
    int below = *(int *)depth - 1;
    if (below < 0)
        return;
    weft_counter done = {0};
    weft_kick(&(weft_job){.fn = fork_twice, .arg = &below}, &done);
    weft_kick(&(weft_job){.fn = fork_twice, .arg = &below}, &done);
    weft_wait(&done, 0);
}

static void wait_for_urgent_job(void *unused)
{
    weft_counter done = {0};
    weft_kick(&(weft_job){.fn = do_nothing, .arg = unused, .priority = WEFT_PRIORITY_HIGH}, &done);
    weft_wait(&done, 0);
}

static void check_bulk_takes_few_stacks(weft_job job, bool submit)
{
    uint64_t before = stats().stacks;
    weft_counter done = {0};
    for (int i = 0; i < BULK; i++)
        if (submit)
            CHECK_EQ(weft_submit(scheduler, &job, &done), 0);
        else
            weft_kick(&job, &done);
    weft_wait(&done, 0);
    CHECK(stats().stacks - before < FEW_STACKS);
}

SOLO_CASE(order, main_thread_jobs_end_before_more_begin)
{
    int depth = 3;
    weft_job job = {.fn = fork_twice, .arg = &depth, .flags = WEFT_JOB_MAIN_THREAD};
    check_bulk_takes_few_stacks(job, false);
    job.fn = wait_for_urgent_job;
    check_bulk_takes_few_stacks(job, false);
}

SOLO_CASE(order, submitted_jobs_end_before_more_begin)
{
    int depth = 6;
    check_bulk_takes_few_stacks((weft_job){.fn = fork_twice, .arg = &depth}, true);
}

struct race {
    atomic_int ended;
    int others_ended_first;
};

static void run_and_count(void *race)
{
    fork_twice(&(int){7});
    ((struct race *)race)->ended++;
}

static void run_as_first(void *arg)
{
    struct race *race = arg;
    fork_twice(&(int){4}); /* a later job may start at each of its 30 boundaries */
    race->others_ended_first = race->ended;
}

SOLO_CASE(order, later_submissions_do_not_bury_the_first)
{
    enum { LATER = 1000 };
    struct race race = {0};
    weft_counter done = {0};
    for (int i = 0; i <= LATER; i++) {
        weft_job job = {.fn = i ? run_and_count : run_as_first, .arg = &race};
        CHECK_EQ(weft_submit(scheduler, &job, &done), 0);
    }
    weft_wait(&done, 0);
    CHECK(race.others_ended_first < LATER / 2);
}

struct relay {
    weft_event first_may_go;
    atomic_int started;
    int started_before_resume;
};

/* The first piece waits, and the second wakes it. */
static void relay_piece(size_t begin, size_t end, void *arg)
{
    (void)begin, (void)end;
    struct relay *relay = arg;
    if (relay->started++ > 0) {
        weft_event_set(&relay->first_may_go);
        return;
    }
    CHECK_EQ(weft_event_wait_until(&relay->first_may_go, weft_now() + HOUR), 0);
    relay->started_before_resume = relay->started;
}

SOLO_CASE(order, a_woken_job_goes_before_the_next_piece_of_a_loop)
{
    struct relay relay = {0};
    weft_for(BULK, 1, WEFT_PRIORITY_NORMAL, relay_piece, &relay);
    CHECK(relay.started_before_resume <= 4); /* a tick may give new pieces a turn */
}

struct poller {
    weft_counter buried, done;
    long rounds;
};

static void kick_itself(void *arg)
{
    struct poller *poller = arg;
    poller->rounds++;
    if (weft_counter_value(&poller->buried) > 0)
        weft_kick(&(weft_job){.fn = kick_itself, .arg = poller}, &poller->done);
}

/* The first to run starts the count afresh, which leaves out the wait for the first audits. */
static void note_rounds(void *arg)
{
    struct poller *poller = arg;
    if (weft_counter_value(&poller->buried) == BULK / 10)
        poller->rounds = 0;
}

SOLO_CASE(order, short_buried_jobs_get_a_turn_at_each_tick)
{
    enum { MOST_ROUNDS_PER_TURN = 1000 };
    struct poller poller = {0};
    spawn_many(BULK / 10, note_rounds, &poller, &poller.buried);
    spawn(kick_itself, &poller, &poller.done);
    CHECK_EQ(weft_wait_until(&poller.done, 0, weft_now() + HOUR), 0);
    CHECK(poller.rounds < (long)MOST_ROUNDS_PER_TURN * BULK / 10);
}

/* ---- Priorities ---- */

static void kick_urgent(void *count)
{
    weft_kick(&(weft_job){.fn = increment, .arg = count, .priority = WEFT_PRIORITY_HIGH}, NULL);
}

static void kick_urgent_from_range(size_t begin, size_t end, void *count)
{
    (void)begin, (void)end;
    kick_urgent(count);
}

SOLO_CASE(order, a_wait_that_ran_its_job_returns_after_more_urgent_ones)
{
    atomic_int urgent = 0;
    weft_counter done = {0};
    weft_kick(&(weft_job){.fn = kick_urgent, .arg = &urgent}, &done);
    weft_wait(&done, 0);
    CHECK_EQ(urgent, 1);
    weft_for(1, 1, WEFT_PRIORITY_NORMAL, kick_urgent_from_range, &urgent);
    CHECK_EQ(urgent, 2);
}

/* ---- Mutexes ---- */

struct queue_at_mutex {
    weft_mutex mutex;
    atomic_int served;
    weft_counter first, second;
};

static void lock_once(void *arg)
{
    struct queue_at_mutex *queue = arg;
    weft_mutex_lock(&queue->mutex);
    queue->served++;
    weft_mutex_unlock(&queue->mutex);
}

static void line_up_behind(struct queue_at_mutex *queue, weft_job first)
{
    first.fn = lock_once;
    first.arg = queue;
    spawn_until_it_waits(first, &queue->first);
    spawn_until_it_waits((weft_job){.fn = lock_once, .arg = queue}, &queue->second);
}

SOLO_CASE(order, a_low_waiter_keeps_nobody_from_a_free_mutex)
{
    struct queue_at_mutex queue = {0};
    weft_mutex_lock(&queue.mutex);
    line_up_behind(&queue, (weft_job){.priority = WEFT_PRIORITY_LOW});
    weft_mutex_unlock(&queue.mutex);
    while (weft_counter_value(&queue.second) > 0)
        weft_yield(); /* never to the low job */
    CHECK_EQ(queue.served, 1);
    weft_wait(&queue.first, 0);
}

static void line_up_behind_main_job(void *queue)
{
    held_workers hold;
    hold_other_workers(&hold);
    line_up_behind(queue, (weft_job){.flags = WEFT_JOB_MAIN_THREAD});
    release_workers(&hold);
}

CASE(order, a_main_thread_waiter_keeps_nobody_from_a_free_mutex_between_runs)
{
    struct queue_at_mutex queue = {0};
    start_scheduler(DEFAULTS);
    weft_mutex_lock(&queue.mutex);
    CHECK_EQ(weft_run(scheduler, line_up_behind_main_job, &queue), 0);
    weft_mutex_unlock(&queue.mutex);
    weft_wait(&queue.second, 0);
    CHECK_EQ(queue.served, 1);
    finish_scheduler();
    CHECK_EQ(queue.served, 2);
}
