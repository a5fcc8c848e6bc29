/* What must hold for the scheduler to scale, read from its statistics at 64 workers. */
#include "case.h"

enum { WORKERS = 64, MOST_SEARCHERS = WORKERS / 8 > 4 ? WORKERS / 8 : 4 };

static void empty_range(size_t begin, size_t end, void *unused)
{
    (void)begin, (void)end, (void)unused;
}

static void answer(void *turns)
{
    weft_semaphore *turn = turns;
    weft_semaphore_acquire(&turn[0]);
    weft_semaphore_release(&turn[1], 1);
}

static void kick_wake_and_loop(void)
{
    weft_semaphore turn[2] = {0};
    weft_counter done = {0};
    weft_job batch[] = {{.fn = do_nothing}, {.fn = do_nothing}, {.fn = answer, .arg = turn}};
    weft_kick_batch(batch, 3, &done);
    weft_yield();
    weft_semaphore_release(&turn[0], 1);
    weft_semaphore_acquire(&turn[1]);
    weft_wait(&done, 0);
    run_many(4, do_nothing, NULL);
    weft_for(8, 1, WEFT_PRIORITY_NORMAL, empty_range, NULL);
}

typedef struct shifts {
    pthread_barrier_t change;
    int rounds[3];
} shifts;

/* Between shifts each worker blocks inside its job, so none ever lacks work. */
static void work_in_shifts(void *arg)
{
    shifts *s = arg;
    pthread_barrier_wait(&s->change);
    for (size_t shift = 0; shift < COUNT_OF(s->rounds); shift++) {
        for (int round = 0; round < s->rounds[shift]; round++)
            kick_wake_and_loop();
        pthread_barrier_wait(&s->change);
        pthread_barrier_wait(&s->change);
    }
}

ONE_CASE(many_workers, shared_writes_do_not_grow_with_the_work_while_all_are_busy)
{
    skip_if(instrumented(), "64 workers are too slow under the tool");
    shifts s = {.rounds = {10, 100, 2000}};
    weft_counter done = {0};
    weft_stats after[COUNT_OF(s.rounds)];
    CHECK_OK(pthread_barrier_init(&s.change, NULL, WORKERS + 1));
    start_scheduler((weft_config){.workers = WORKERS});
    for (int i = 0; i < WORKERS; i++)
        spawn_job((weft_job){.fn = work_in_shifts, .arg = &s, .flags = WEFT_JOB_STICKY}, &done);
    pthread_barrier_wait(&s.change);
    for (size_t shift = 0; shift < COUNT_OF(after); shift++) {
        pthread_barrier_wait(&s.change);
        after[shift] = stats();
        pthread_barrier_wait(&s.change);
    }
    weft_wait(&done, 0);
    finish_scheduler();
    pthread_barrier_destroy(&s.change);

    uint64_t jobs = after[2].jobs - after[1].jobs;
    uint64_t writes = after[2].shared_writes - after[1].shared_writes;
    printf("%llu shared writes in %llu jobs on 64 busy workers\n", (unsigned long long)writes,
           (unsigned long long)jobs);
    CHECK_EQ(jobs, WORKERS * 2000 * 15);
    CHECK_LT(0, after[0].shared_writes);
    /* A worker that is robbed of the job it waits for may go idle for a moment. */
    CHECK_LE(writes, jobs / 500);
}

static void submit_one_by_one(void *unused)
{
    (void)unused;
    for (int i = 0; i < 1000; i++) {
        weft_counter done = {0};
        CHECK_OK(weft_submit(weft_current(), &(weft_job){.fn = do_nothing}, &done));
        weft_wait(&done, 0);
    }
}

ONE_CASE(many_workers, shared_writes_count_both_ends_of_each_submit)
{
    start_scheduler((weft_config){.workers = 1});
    weft_counter done = {0};
    spawn(submit_one_by_one, NULL, &done);
    weft_wait(&done, 0);
    CHECK_LE(2000, stats().shared_writes);
    finish_scheduler();
}

static void split(void *depth)
{
    if (depth) {
        weft_counter done = {0};
        spawn(split, (void *)((intptr_t)depth - 1), &done);
        split((void *)((intptr_t)depth - 1));
        weft_wait(&done, 0);
    }
}

static void run_bursts(void *unused)
{
    (void)unused;
    for (int burst = 0; burst < 20; burst++) {
        split((void *)14);
        held_workers all;
        hold_other_workers(&all);
        release_workers(&all);
        weft_sleep(MILLISECOND);
    }
    await_other_threads_asleep();
    CHECK_LT(0, stats().peak_searchers);
    CHECK_LE(stats().peak_searchers, MOST_SEARCHERS);
}

ONE_CASE(many_workers, few_search_at_once)
{
    skip_if(instrumented(), "64 workers are too slow under the tool");
    run_root((weft_config){.workers = WORKERS}, run_bursts, NULL);
}

enum { THIEF_EVERY = 4, THIEVES = WORKERS / THIEF_EVERY, LOOT = 40, TAKEN = THIEVES * LOOT };

typedef struct heist {
    pthread_barrier_t stocked;
    pthread_barrier_t over;
    pthread_barrier_t in_step;
    atomic_int taken;
    weft_counter done;
} heist;

/* Thieves go in step, as they would with a core each. Otherwise the first to get
 * a time slice would empty every queue, the far ones too. */
static void take_loot(void *arg)
{
    heist *h = arg;
    int number = h->taken++;
    if (number < TAKEN)
        pthread_barrier_wait(&h->in_step);
    else if (number < TAKEN + THIEVES)
        pthread_barrier_wait(&h->over);
}

/* Three workers in four stock their queue and block; the fourth goes stealing. */
static void stock_or_steal(void *arg)
{
    heist *h = arg;
    bool thief = weft_worker_index() % THIEF_EVERY == 0;
    pthread_barrier_wait(&h->stocked);
    if (!thief)
        spawn_many(LOOT, take_loot, h, &h->done);
    pthread_barrier_wait(&h->stocked);
    if (!thief)
        pthread_barrier_wait(&h->over);
}

ONE_CASE(many_workers, thieves_try_near_victims_first)
{
    skip_if(instrumented(), "64 workers are too slow under the tool");
    heist h = {0};
    CHECK_OK(pthread_barrier_init(&h.stocked, NULL, WORKERS + 1));
    CHECK_OK(pthread_barrier_init(&h.over, NULL, WORKERS + 1));
    CHECK_OK(pthread_barrier_init(&h.in_step, NULL, THIEVES));
    start_scheduler((weft_config){.workers = WORKERS});
    spawn_many(WORKERS, stock_or_steal, &h, &h.done);
    pthread_barrier_wait(&h.stocked);
    weft_stats before = stats();
    pthread_barrier_wait(&h.stocked);
    compute_until(&h.taken, TAKEN + THIEVES);
    weft_stats after = stats();
    pthread_barrier_wait(&h.over);
    finish_scheduler();

    uint64_t steals = after.steals - before.steals;
    uint64_t near = after.near_steals - before.near_steals;
    printf("%llu of %llu steals were near\n", (unsigned long long)near, (unsigned long long)steals);
    CHECK_LT(steals, 2 * near);
}
