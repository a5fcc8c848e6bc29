/* No work is stranded and no job starves. A fault here shows as a
 * hang, which the watchdog ends. */
#include "case.h"

/* Jobs that each keep a worker until all of them have one. */
typedef struct gathering {
    int count;
    atomic_int present;
    weft_counter done;
    weft_counter signal;
    weft_semaphore tokens;
    weft_mutex mutex;
    weft_cond cond;
    bool called;
    weft_channel *channel;
} gathering;

static void attend(void *arg)
{
    gathering *g = arg;
    g->present++;
    compute_until(&g->present, g->count);
}

/* The caller takes part, or with one worker leaves that worker to the one job. */
static int guests(void)
{
    return workers > 1 ? workers - 1 : 1;
}

static void compute_until_all_are_present(gathering *g)
{
    if (workers > 1)
        compute_until(&g->present, g->count);
    weft_wait(&g->done, 0);
    CHECK_EQ(g->present, g->count);
}

/* Alternately with the other workers just gone idle, and parked. */
static void gather_repeatedly(void (*invite)(gathering *, weft_priority))
{
    for (int round = 0; round < 12; round++) {
        weft_priority priority = (weft_priority)(round % 3 - 1);
        bool main_stays_away = priority == WEFT_PRIORITY_LOW && !weft_is_main_thread();
        gathering g = {.count = guests() - main_stays_away};
        if (round % 2)
            await_other_threads_asleep();
        invite(&g, priority);
        compute_until_all_are_present(&g);
    }
}

static void invite_one_by_one(gathering *g, weft_priority priority)
{
    for (int i = 0; i < g->count; i++)
        weft_kick(&(weft_job){.fn = attend, .arg = g, .priority = priority}, &g->done);
}

JOB_CASE(stranding, kicked_jobs_start_while_the_kicker_computes)
{
    gather_repeatedly(invite_one_by_one);
}

static void invite_as_batch(gathering *g, weft_priority priority)
{
    weft_job jobs[8];
    for (int i = 0; i < g->count; i++)
        jobs[i] = (weft_job){.fn = attend, .arg = g, .priority = priority};
    weft_kick_batch(jobs, (size_t)g->count, &g->done);
}

JOB_CASE(stranding, every_job_of_a_batch_starts_while_the_kicker_computes)
{
    gather_repeatedly(invite_as_batch);
}

static void attend_as_range(size_t begin, size_t end, void *g)
{
    CHECK_EQ(end - begin, 1);
    attend(g);
}

JOB_CASE(stranding, every_range_of_a_loop_gets_a_worker)
{
    for (int round = 0; round < 12; round++) {
        if (round % 2)
            await_other_threads_asleep();
        weft_for((size_t)workers, 1, WEFT_PRIORITY_NORMAL, attend_as_range,
                 &(gathering){.count = workers});
    }
}

typedef struct slow_first {
    atomic_int started;
    int count;
    int slow;
} slow_first;

/* One job computes until all the others, wherever they are queued, have started. */
static void start_and_maybe_stall(void *arg)
{
    slow_first *s = arg;
    if (s->started++ == s->slow && workers > 1)
        compute_until(&s->started, s->count);
}

static void start_range(size_t begin, size_t end, void *s)
{
    CHECK_EQ(end - begin, 1);
    start_and_maybe_stall(s);
}

JOB_CASE(stranding, a_long_job_strands_none_of_its_batch_or_loop)
{
    enum { JOBS = 300 };
    weft_job jobs[JOBS];
    for (int slow = 0; slow < JOBS; slow += 23) {
        slow_first s = {.count = JOBS, .slow = slow};
        weft_counter done = {0};
        for (int i = 0; i < JOBS; i++)
            jobs[i] = (weft_job){.fn = start_and_maybe_stall, .arg = &s};
        weft_kick_batch(jobs, JOBS, &done);
        weft_wait(&done, 0);
        s.started = 0;
        weft_for(JOBS, 1, WEFT_PRIORITY_NORMAL, start_range, &s);
    }
}

static void attend_after_counter(void *g)
{
    weft_wait(&((gathering *)g)->signal, -1);
    attend(g);
}

static void call_by_counter(gathering *g)
{
    weft_counter_add(&g->signal, -1);
}

static void attend_after_token(void *g)
{
    weft_semaphore_acquire(&((gathering *)g)->tokens);
    attend(g);
}

static void call_by_tokens(gathering *g)
{
    for (int i = 0; i < g->count; i++)
        weft_semaphore_release(&g->tokens, 1);
}

static void attend_after_cond(void *arg)
{
    gathering *g = arg;
    weft_mutex_lock(&g->mutex);
    while (!g->called)
        weft_cond_wait(&g->cond, &g->mutex);
    weft_mutex_unlock(&g->mutex);
    attend(g);
}

static void call_by_cond(gathering *g)
{
    weft_mutex_lock(&g->mutex);
    g->called = true;
    weft_cond_broadcast(&g->cond);
    weft_mutex_unlock(&g->mutex);
}

static void attend_after_item(void *g)
{
    char item;
    CHECK_OK(weft_channel_receive(((gathering *)g)->channel, &item));
    attend(g);
}

static void call_by_items(gathering *g)
{
    for (int i = 0; i < g->count; i++)
        CHECK_OK(weft_channel_send(g->channel, "x"));
}

JOB_CASE(stranding, woken_jobs_resume_while_the_waker_computes)
{
    const struct {
        weft_fn *await;
        void (*call)(gathering *);
    } ways[] = {{attend_after_counter, call_by_counter},
                {attend_after_token, call_by_tokens},
                {attend_after_cond, call_by_cond},
                {attend_after_item, call_by_items}};
    for (size_t round = 0; round < 2 * COUNT_OF(ways); round++) {
        gathering g = {.count = guests()};
        CHECK_OK(weft_channel_create(&g.channel, 1, 8));
        /* The guests all wait on this worker, where a scheduler would like to resume them. */
        held_workers others;
        hold_other_workers(&others);
        for (int i = 0; i < g.count; i++)
            spawn_until_it_waits((weft_job){.fn = ways[round / 2].await, .arg = &g}, &g.done);
        release_workers(&others);
        if (round % 2)
            await_other_threads_asleep();
        ways[round / 2].call(&g);
        compute_until_all_are_present(&g);
        weft_channel_destroy(g.channel);
    }
}

static void attend_after_sleep(void *g)
{
    weft_sleep(2 * MILLISECOND);
    attend(g);
}

JOB_CASE(stranding, a_sleeper_wakes_while_its_worker_computes)
{
    gathering g = {.count = 1};
    held_workers others;
    hold_other_workers(&others);
    spawn_until_it_waits((weft_job){.fn = attend_after_sleep, .arg = &g}, &g.done);
    for (int i = 1; i < workers; i++)
        sem_post(&others.release);
    compute_until_all_are_present(&g);
    release_workers(&others);
}

static void kick_and_return(void *runs)
{
    spawn_many(5, increment, runs, NULL);
}

CASE(stranding, jobs_left_by_the_root_start_while_its_thread_computes)
{
    atomic_int runs = 0;
    start_scheduler(DEFAULTS);
    for (int round = 1; round <= 20; round++) {
        CHECK_OK(weft_run(scheduler, kick_and_return, &runs));
        compute_until(&runs, 5 * round);
    }
    finish_scheduler();
}

/* Jobs that would go on for ever, were it not for a third that stops them. */
typedef struct clique {
    atomic_int *stop;
    atomic_int *under_way;
    atomic_int seats;
    weft_semaphore turn[2];
    weft_counter turns[2];
    weft_mutex mutex;
} clique;

static bool goes_on(clique *c, int round)
{
    if (round == 100)
        ++*c->under_way;
    return !*c->stop;
}

static void wake_each_other_by_semaphore(void *arg)
{
    clique *c = arg;
    int seat = c->seats++;
    for (int round = 0; goes_on(c, round); round++) {
        weft_semaphore_release(&c->turn[!seat], 1);
        weft_semaphore_acquire(&c->turn[seat]);
    }
    weft_semaphore_release(&c->turn[!seat], 2);
}

static void wake_each_other_by_counter(void *arg)
{
    clique *c = arg;
    int seat = c->seats++;
    for (int round = 0; goes_on(c, round); round++) {
        weft_counter_add(&c->turns[!seat], -1);
        weft_wait(&c->turns[seat], -1 - round);
    }
    weft_counter_add(&c->turns[!seat], -2);
}

static void keep_yielding(void *c)
{
    for (int round = 0; goes_on(c, round); round++)
        weft_yield();
}

static void submit_stopper(void *stop)
{
    spawn(increment, stop, NULL);
}

enum arrival { QUEUED_FIRST, SUBMITTED, BY_TIMER, ON_MAIN_THREAD, ARRIVALS };

static void sleep_then_stop(void *stop)
{
    weft_sleep(MILLISECOND);
    increment(stop);
}

static void check_a_third_gets_in(weft_fn *member)
{
    for (enum arrival arrival = 0; arrival < ARRIVALS; arrival++) {
        atomic_int stop = 0;
        atomic_int under_way = 0;
        weft_counter done = {0};
        clique cliques[8];
        if (arrival == QUEUED_FIRST)
            spawn(increment, &stop, &done);
        if (arrival == BY_TIMER)
            spawn(sleep_then_stop, &stop, &done);
        for (int i = 0; i < workers; i++) {
            cliques[i] = (clique){.stop = &stop, .under_way = &under_way};
            spawn_many(2, member, &cliques[i], &done);
        }
        if (arrival == SUBMITTED || arrival == ON_MAIN_THREAD)
            sleep_until_count(&under_way, 2 * workers);
        if (arrival == SUBMITTED)
            CHECK_OK(pthread_join(start_thread(submit_stopper, &stop), NULL));
        if (arrival == ON_MAIN_THREAD)
            spawn_job((weft_job){.fn = increment, .arg = &stop, .flags = WEFT_JOB_MAIN_THREAD},
                      &done);
        CHECK_OK(weft_wait_until(&done, 0, weft_now() + HOUR));
        CHECK_EQ(stop, 1);
    }
}

JOB_CASE(starvation, pairs_that_trade_tokens_shut_nobody_out)
{
    check_a_third_gets_in(wake_each_other_by_semaphore);
}

JOB_CASE(starvation, pairs_that_trade_counts_shut_nobody_out)
{
    check_a_third_gets_in(wake_each_other_by_counter);
}

JOB_CASE(starvation, jobs_that_keep_yielding_shut_nobody_out)
{
    check_a_third_gets_in(keep_yielding);
}

static void keep_relocking(void *arg)
{
    clique *c = arg;
    while (!*c->stop) {
        weft_mutex_lock(&c->mutex);
        ++*c->under_way;
        weft_yield();
        weft_mutex_unlock(&c->mutex);
    }
}

JOB_CASE(starvation, jobs_that_keep_relocking_shut_nobody_out_of_the_mutex)
{
    atomic_int stop = 0;
    atomic_int under_way = 0;
    clique c = {.stop = &stop, .under_way = &under_way};
    weft_counter done = {0};
    spawn_many(2, keep_relocking, &c, &done);
    sleep_until_count(&under_way, 100);
    weft_mutex_lock(&c.mutex);
    CHECK_EQ(stop++, 0);
    weft_mutex_unlock(&c.mutex);
    weft_wait(&done, 0);
}
