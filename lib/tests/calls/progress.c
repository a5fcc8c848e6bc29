/* weft_progress. */
#include "case.h"

ANY_CASE(progress, is_reached_by_any_number_at_or_above)
{
    weft_progress p = {0};
    weft_progress_wait(&p, 0);
    CHECK_EQ(weft_progress_wait_until(&p, 1, 0), -ETIMEDOUT);
    weft_progress_set(&p, 7);
    (weft_progress_set)(&p, 7);
    weft_progress_wait(&p, 3);
    (weft_progress_wait)(&p, 7);
    CHECK_OK(weft_progress_wait_until(&p, 7, 0));
    int64_t deadline = weft_now() + MILLISECOND;
    CHECK_EQ(weft_progress_wait_until(&p, 8, deadline), -ETIMEDOUT);
    CHECK_LE(deadline, weft_now());
    CHECK_EQ(weft_progress_value(&p), 7);
}

typedef struct goal {
    weft_progress *progress;
    uint64_t n;
} goal;

static void await_goal(void *arg)
{
    const goal *g = arg;
    if (g->n % 3 == 1)
        CHECK_OK(weft_progress_wait_until(g->progress, g->n, weft_now() + HOUR));
    else
        weft_progress_wait(g->progress, g->n);
    CHECK(weft_progress_value(g->progress) >= g->n);
}

ANY_CASE(progress, counts_up_to_the_largest_number)
{
    weft_progress p = {0};
    goal goals[] = {{&p, INT64_MAX}, {&p, UINT64_C(1) << 63}, {&p, UINT64_MAX}};
    weft_counter done = {0};
    for (size_t i = 0; i < COUNT_OF(goals); i++)
        spawn(await_goal, &goals[i], &done);
    for (size_t i = 0; i < COUNT_OF(goals); i++) {
        weft_sleep(10 * MILLISECOND);
        CHECK_EQ(weft_counter_value(&done), COUNT_OF(goals) - i);
        weft_progress_set(&p, goals[i].n);
        weft_wait(&done, (int64_t)(COUNT_OF(goals) - i - 1));
    }
}

/* On one progress, and on so many that they must share places in the library's table. */
ANY_CASE(capacity, thousands_wait_on_a_progress_each_for_its_own_number)
{
    const int count = scaled(4000);
    weft_progress *all = allocate((size_t)count, sizeof *all);
    goal *goals = allocate(2 * (size_t)count, sizeof *goals);
    weft_counter done = {0};
    for (int i = 0; i < 2 * count; i++) {
        goals[i] = i % 2 ? (goal){&all[i / 2], 1} : (goal){&all[0], (uint64_t)(count - i / 2)};
        spawn(await_goal, &goals[i], &done);
    }
    weft_sleep(20 * MILLISECOND);
    for (int i = 0; i < count; i++) {
        weft_progress_set(&all[0], (uint64_t)i + 1);
        if (i > 0)
            weft_progress_set(&all[i], 1);
        weft_wait(&done, 2 * (int64_t)(count - i - 1));
    }
    CHECK_EQ(weft_counter_value(&done), 0);
    free(goals);
    free(all);
}

enum { RUNNERS = 5 };

typedef struct relay {
    weft_progress baton;
    atomic_int seats;
    uint64_t plain; /* ordered by the progress alone */
} relay;

static void run_legs(void *arg)
{
    relay *r = arg;
    uint64_t legs = (uint64_t)scaled(1000) * RUNNERS;
    for (uint64_t leg = (uint64_t)r->seats++; leg < legs; leg += RUNNERS) {
        for (int64_t patience = 0; leg % 7 == 0 && patience < 30 * MICROSECOND; patience += 9000)
            (void)weft_progress_wait_until(&r->baton, leg, weft_now() + patience);
        weft_progress_wait(&r->baton, leg);
        CHECK_EQ(r->plain++, leg);
        weft_progress_set(&r->baton, leg + 1);
    }
}

static void destroy(void *s)
{
    weft_destroy(s);
}

ANY_CASE(progress, passes_from_writer_to_writer_among_threads_and_schedulers)
{
    relay r = {0};
    weft_counter done = {0};
    weft_scheduler *other;
    CHECK_OK(weft_create(&other, &(weft_config){.workers = 1}));
    CHECK_OK(weft_submit(other, &(weft_job){.fn = run_legs, .arg = &r}, &done));
    pthread_t thread = start_thread(run_legs, &r);
    spawn_many(2, run_legs, &r, &done);
    run_legs(&r);
    weft_wait(&done, 0);
    CHECK_OK(weft_blocking(destroy, other));
    join_thread(thread);
    CHECK_EQ(r.plain, scaled(1000) * RUNNERS);
}

static void set_to_one(void *progress)
{
    weft_progress_set(progress, 1);
}

ANY_CASE(free_after_wait, a_progress_can_go_after_its_wait)
{
    weft_counter done = {0};
    for (int round = 0; round < scaled(5000); round++) {
        weft_progress *p = allocate(1, sizeof *p);
        spawn(set_to_one, p, &done);
        await_goal(&(goal){p, 1});
        memset(p, 0xff, sizeof *p);
        free(p);
        p = allocate(1, sizeof *p); /* most likely the same address, which nobody may set */
        CHECK_EQ(weft_progress_wait_until(p, 1, round % 50 ? 0 : weft_now() + 20000), -ETIMEDOUT);
        free(p);
    }
    weft_wait(&done, 0);
}

typedef struct errand {
    weft_progress progress;
    atomic_int arrived, resumed;
} errand;

static void arrive_and_wait(void *arg)
{
    errand *e = arg;
    e->arrived = 1;
    weft_progress_wait(&e->progress, 5001);
    e->resumed = 1;
}

JOB_CASE(stranding, a_waiter_resumes_while_the_writer_of_its_progress_computes)
{
    for (int round = 0; round < 30; round++) {
        errand e = {0};
        weft_counter done = {0};
        for (uint64_t n = 1; n <= 5000; n++) /* sets that nobody waits for become plain stores */
            weft_progress_set(&e.progress, n);
        spawn(arrive_and_wait, &e, &done);
        while (!e.arrived)
            weft_yield();
        if (round % 3 == 0)
            weft_sleep(round * MILLISECOND / 2);
        weft_progress_set(&e.progress, 5001);
        if (workers > 1)
            compute_until(&e.resumed, 1);
        weft_wait(&done, 0);
        CHECK_EQ(e.resumed, 1);
    }
}
