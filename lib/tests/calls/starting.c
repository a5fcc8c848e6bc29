/* weft_kick_after, weft_submit_for, the hook for a worker's start, and a job's stack bounds. */
#include "case.h"

JOB_CASE(kick_after, waits_for_zero_however_brief)
{
    atomic_int runs = 0;
    weft_counter gate = {0}, done = {0};
    const weft_job job = {.fn = increment, .arg = &runs};
    weft_kick_after(NULL, &job, &done);
    weft_kick_after(&gate, &job, &done);
    weft_wait(&done, 0);
    CHECK_EQ(runs, 2);

    weft_counter_add(&gate, 2);
    weft_kick_after(&gate, &job, &done);
    weft_counter_add(&gate, -1);
    CHECK_EQ(weft_wait_until(&done, 0, weft_now() + MILLISECOND), -ETIMEDOUT);
    weft_counter_add(&gate, -5);
    weft_counter_add(&gate, 9);
    weft_wait(&done, 0);
    CHECK_EQ(runs, 3);
}

typedef struct chain_link {
    weft_counter done;
    int *next_number, number;
} chain_link;

static void check_turn(void *arg)
{
    const chain_link *link = arg;
    CHECK_EQ((*link->next_number)++, link->number);
}

JOB_CASE(kick_after, twenty_thousand_dependents_hold_no_stacks)
{
    const int count = scaled(20000);
    int next = 1;
    chain_link *links = allocate((size_t)count + 1, sizeof *links);
    weft_counter_add(&links[0].done, 1);
    for (int i = 1; i <= count; i++) {
        links[i] = (chain_link){.next_number = &next, .number = i};
        weft_kick_after(&links[i - 1].done, &(weft_job){.fn = check_turn, .arg = &links[i]},
                        &links[i].done);
    }
    weft_yield();
    weft_counter_add(&links[0].done, -1);
    weft_wait(&links[count].done, 0);
    CHECK_EQ(next, count + 1);
    CHECK_LE(stats().stacks, 4 * workers + 4);
    free(links);
}

typedef struct gated {
    weft_counter gate;
    atomic_int runs;
} gated;

static void run_urgently_on_main(void *runs)
{
    CHECK(weft_is_main_thread());
    CHECK_EQ(weft_current_priority(), WEFT_PRIORITY_HIGH);
    increment(runs);
}

static void defer_three(void *arg)
{
    gated *g = arg;
    const weft_job jobs[] = {
        {.fn = increment, .arg = &g->runs},
        {.fn = increment, .arg = &g->runs, .flags = WEFT_JOB_KEEP},
        {run_urgently_on_main, &g->runs, WEFT_PRIORITY_HIGH, WEFT_JOB_MAIN_THREAD, NULL}};
    weft_counter_add(&g->gate, 1);
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        weft_kick_after(&g->gate, &jobs[i], NULL);
}

static void open_later(void *gate)
{
    weft_sleep(20 * MILLISECOND);
    weft_counter_add(gate, -1);
}

CASE(kick_after, destroy_waits_for_dependents_and_stop_discards_them)
{
    for (int stops = 0; stops < 2; stops++) {
        gated g = {0};
        start_scheduler(DEFAULTS);
        CHECK_OK(weft_run(scheduler, defer_three, &g));
        if (stops)
            weft_stop(scheduler);
        pthread_t opener = start_thread(open_later, &g.gate);
        finish_scheduler();
        CHECK_EQ(g.runs, stops ? 1 : 3);
        join_thread(opener);
    }
}

/* ---- weft_submit_for ---- */

typedef struct coverage {
    size_t least, most;
    weft_event go;
    unsigned char visits[1000];
} coverage;

static void cover(size_t begin, size_t end, void *arg)
{
    coverage *c = arg;
    weft_event_wait(&c->go);
    CHECK(begin < end && end - begin >= c->least && end - begin <= c->most);
    CHECK_EQ(weft_current_priority(), WEFT_PRIORITY_HIGH);
    while (begin < end)
        c->visits[begin++]++;
}

static void check_loop(size_t count, size_t least, size_t most)
{
    coverage c = {.most = most ? most : count};
    /* Some number of ranges fits both bounds. */
    if (least && count / least * c.most >= count)
        c.least = least;
    weft_counter done = {0};
    weft_loop *loop = allocate(1, sizeof *loop);
    *loop = (weft_loop){cover, &c, count, least, most, WEFT_PRIORITY_HIGH, "cover"};
    CHECK_OK(weft_submit_for(scheduler, loop, &done));
    free(loop);
    CHECK(count == 0 || weft_counter_value(&done) == 1);
    weft_event_set(&c.go);
    weft_wait(&done, 0);
    for (size_t i = 0; i < COUNT_OF(c.visits); i++)
        CHECK_EQ(c.visits[i], i < count);
}

ANY_CASE(submit_for, covers_each_index_once_within_its_bounds_and_does_not_wait)
{
    const size_t counts[] = {0, 1, 2, 7, 64, 97, 999}, sizes[] = {0, 1, 3, 8, 50, SIZE_MAX};
    for (size_t c = 0; c < COUNT_OF(counts); c++)
        for (size_t least = 0; least < COUNT_OF(sizes); least++)
            for (size_t most = 0; most < COUNT_OF(sizes); most++)
                if (most == 0 || least <= most)
                    check_loop(counts[c], sizes[least], sizes[most]);
}

static void add_up(size_t begin, size_t end, void *total)
{
    atomic_fetch_add((atomic_size_t *)total, end - begin);
}

ANY_CASE(submit_for, takes_the_largest_count_and_refuses_bad_loops)
{
    atomic_size_t total = 0;
    weft_counter done = {0};
    const weft_loop bad[] = {{.count = 1},
                             {.fn = add_up, .count = 9, .least = 3, .most = 2},
                             {.fn = add_up, .count = 9, .priority = (weft_priority)2}};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        CHECK_EQ(weft_submit_for(scheduler, &bad[i], &done), -EINVAL);
    const weft_loop largest = {.fn = add_up, .arg = &total, .count = SIZE_MAX};
    CHECK_EQ(weft_submit_for(scheduler, NULL, &done), -EINVAL);
    CHECK_EQ(weft_submit_for(NULL, &largest, &done), -EINVAL);
    CHECK_EQ(weft_counter_value(&done), 0);
    CHECK_OK(weft_submit_for(scheduler, &largest, &done));
    weft_wait(&done, 0);
    CHECK(total == SIZE_MAX);
}

CASE(submit_for, is_refused_after_a_stop_but_never_discarded)
{
    atomic_size_t total = 0;
    const weft_loop loop = {.fn = add_up, .arg = &total, .count = 5000, .most = 1};
    start_scheduler(DEFAULTS);
    for (int i = 0; i < 4; i++)
        CHECK_OK(weft_submit_for(scheduler, &loop, NULL));
    weft_stop(scheduler);
    CHECK_EQ(weft_submit_for(scheduler, &loop, NULL), -ECANCELED);
    finish_scheduler();
    CHECK_EQ(total, 20000);
}

/* ---- worker_start ---- */

static _Thread_local int started_as; /* plus 1 */

static void note_start(int worker, void *starts)
{
    CHECK(weft_current() == NULL && started_as == 0 && 0 <= worker && worker < workers);
    started_as = worker + 1;
    ((atomic_int *)starts)[worker]++;
}

static void meet_on_a_started_thread(void *arrived)
{
    CHECK_EQ(started_as, weft_worker_index() + 1);
    increment(arrived);
    compute_until(arrived, workers);
}

CASE(create, calls_worker_start_once_on_each_of_its_threads_before_any_job)
{
    atomic_int starts[8] = {0};
    start_scheduler((weft_config){.worker_start = note_start, .worker_start_arg = starts});
    for (int round = 0; round < 2; round++) {
        atomic_int arrived = 0;
        run_many(workers, meet_on_a_started_thread, &arrived);
        CHECK_OK(weft_run(scheduler, do_nothing, NULL));
    }
    finish_scheduler();
    CHECK_EQ(started_as, 0);
    for (int i = 0; i < workers; i++)
        CHECK_EQ(starts[i], 1);
}

/* ---- weft_stack_bounds ---- */

static void check_bounds(void *unused)
{
    void *low = NULL, *high = NULL, *later[2];
    char *frame = __builtin_frame_address(0);
    CHECK_EQ(weft_stack_bounds(&low, &high), weft_current() != NULL);
    if (!weft_current()) {
        CHECK(!low && !high);
        return;
    }
    CHECK((char *)low + (200 << 10) < frame && frame < (char *)high);
    run_many(unused ? 2 : 0, check_bounds, NULL);
    weft_sleep(10 * MICROSECOND);
    CHECK(weft_stack_bounds(&later[0], &later[1]) && later[0] == low && later[1] == high);
}

ANY_CASE(identity, stack_bounds_hold_the_jobs_frames)
{
    check_bounds(&workers);
}
