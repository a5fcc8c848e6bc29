/* Counters, alone and shared by many jobs, and time. */
#include "case.h"

#include <time.h>

ANY_CASE(counter, goes_up_down_and_below_zero)
{
    weft_counter c = {0};
    const int64_t steps[] = {5, 0, -12, 7, INT64_MAX, -INT64_MAX, INT64_MIN, INT64_MAX, 1};
    int64_t expected = 0;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        weft_counter_add(&c, steps[i]);
        expected += steps[i];
        CHECK_EQ(weft_counter_value(&c), expected);
        weft_wait(&c, expected);
        weft_wait(&c, INT64_MAX);
        CHECK_OK(weft_wait_until(&c, expected, 0));
        if (expected > INT64_MIN)
            CHECK_EQ(weft_wait_until(&c, expected - 1, 0), -ETIMEDOUT);
    }
}

static void add_many_times(void *counter)
{
    for (int i = 0; i < scaled(10000); i++) {
        weft_counter_add(counter, 3);
        weft_counter_add(counter, -2);
    }
}

ANY_CASE(counter, loses_no_update_among_jobs_and_threads)
{
    weft_counter c = {0};
    pthread_t thread = start_thread(add_many_times, &c);
    add_many_times(&c);
    run_many(6, add_many_times, &c);
    join_thread(thread);
    CHECK_EQ(weft_counter_value(&c), 8 * scaled(10000));
}

ANY_CASE(counter, a_timed_wait_ends_at_its_deadline_or_its_value)
{
    weft_event go = {0};
    weft_counter done = {0};
    spawn(await_event, &go, &done);
    int64_t deadline = weft_now() + 2 * MILLISECOND;
    CHECK_EQ(weft_wait_until(&done, 0, deadline), -ETIMEDOUT);
    CHECK_LE(deadline, weft_now());
    CHECK_EQ(weft_wait_until(&done, 0, INT64_MIN), -ETIMEDOUT);
    CHECK_EQ(weft_counter_value(&done), 1);
    spawn(set_event, &go, &done);
    CHECK_OK(weft_wait_until(&done, 0, WEFT_FOREVER));
}

static void await_own_value(void *arg)
{
    entry *e = arg;
    weft_wait(e->object, '0' - e->letter);
    write_entry(e);
}

SOLO_CASE(counter, a_value_that_is_reached_only_briefly_still_wakes)
{
    diary woken = {0};
    weft_counter c = {0};
    weft_counter done = {0};
    entry entries[3];
    line_up(entries, "111", (entry){.diary = &woken, .object = &c}, await_own_value, &done);
    weft_counter_add(&c, -1);
    weft_counter_add(&c, 1);
    weft_wait(&done, 0);
    CHECK_DIARY(&woken, "111");
}

SOLO_CASE(shared_counters, each_waiter_wakes_at_its_own_value_even_in_a_step_past_it)
{
    diary woken = {0};
    weft_counter c = {0};
    weft_counter done = {0};
    entry entries[6];
    line_up(entries, "493194", (entry){.diary = &woken, .object = &c}, await_own_value, &done);
    const struct {
        int step;
        int woken;
        char last_value;
    } steps[] = {{-1, 1, '1'}, {-1, 1, '1'}, {-4, 4, '4'}, {2, 4, '4'}, {-100, 6, '9'}};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        weft_counter_add(&c, steps[i].step);
        weft_wait(&done, 6 - steps[i].woken);
        weft_yield();
        CHECK_EQ(woken.length, steps[i].woken);
        for (int j = 0; j < woken.length; j++)
            CHECK_LE(woken.text[j], steps[i].last_value);
    }
}

typedef struct shared_join {
    weft_counter done;
    atomic_int runs;
} shared_join;

static void kick_onto_shared_counter(void *arg)
{
    shared_join *join = arg;
    spawn_many(50, increment, &join->runs, &join->done);
}

ANY_CASE(shared_counters, many_jobs_kick_onto_one_counter_that_is_used_again_at_once)
{
    shared_join join = {0};
    for (int round = 1; round <= scaled(200); round++) {
        spawn_many(8, kick_onto_shared_counter, &join, &join.done);
        weft_wait(&join.done, 0);
        CHECK_EQ(join.runs, round * 8 * 50);
        CHECK_EQ(weft_counter_value(&join.done), 0);
    }
}

static void kick_and_join_shared_counter(void *arg)
{
    shared_join *join = arg;
    for (int round = 0; round < scaled(200); round++) {
        atomic_int own = 0;
        spawn_many(3, increment, &own, &join->done);
        weft_wait(&join->done, 0);
        CHECK_EQ(own, 3);
    }
}

ANY_CASE(shared_counters, many_jobs_join_one_counter)
{
    shared_join join = {0};
    run_many(6, kick_and_join_shared_counter, &join);
}

typedef struct relay {
    weft_counter turn;
    atomic_int next_ticket;
    int passed;
} relay;

static void take_turn(void *arg)
{
    relay *r = arg;
    int ticket = r->next_ticket++;
    weft_wait(&r->turn, -1 - ticket);
    CHECK_EQ(r->passed++, ticket);
    weft_counter_add(&r->turn, -1);
}

ANY_CASE(shared_counters, many_wait_for_different_values)
{
    relay r = {0};
    weft_counter done = {0};
    int count = scaled(1000);
    spawn_many(count, take_turn, &r, &done);
    sleep_until_count(&r.next_ticket, count);
    weft_counter_add(&r.turn, -1);
    weft_wait(&done, 0);
    CHECK_EQ(r.passed, count);
}

typedef struct partial_join {
    weft_counter done;
    atomic_int started;
    atomic_int noticed;
    int count;
} partial_join;

/* The last to start keeps its worker until the end of all the others is noticed. */
static void hold_if_last(void *arg)
{
    partial_join *join = arg;
    if (++join->started == join->count)
        compute_until(&join->noticed, 1);
}

static void notice_all_but_one(void *arg)
{
    partial_join *join = arg;
    compute_until(&join->started, 1);
    weft_wait(&join->done, 1);
    join->noticed = 1;
}

JOB_CASE(shared_counters, a_deferred_decrement_holds_up_no_waiter)
{
    weft_job jobs[200];
    for (int count = 2; count <= 200; count += 33) {
        partial_join join = {.count = count};
        for (int i = 0; i < count; i++)
            jobs[i] = (weft_job){.fn = hold_if_last, .arg = &join};
        pthread_t waiter = start_thread(notice_all_but_one, &join);
        weft_kick_batch(jobs, (size_t)count, &join.done);
        weft_wait(&join.done, 0);
        join_thread(waiter);
        CHECK_EQ(join.started, count);
    }
}

static int64_t monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 * MILLISECOND + now.tv_nsec;
}

ANY_CASE(time, now_is_the_monotonic_clock)
{
    skip_if(ON_WINDOWS, "there is no CLOCK_MONOTONIC");
    int64_t before = monotonic_ns();
    int64_t now = weft_now();
    CHECK_LE(before, now);
    CHECK_LE(now, monotonic_ns());
}

ANY_CASE(time, a_sleep_is_never_short)
{
    const int64_t lengths[] = {INT64_MIN, -1, 0, 1, 30 * MICROSECOND, 2 * MILLISECOND};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        int64_t start = weft_now();
        weft_sleep(lengths[i]);
        CHECK_LE(lengths[i], weft_now() - start);
        int64_t deadline = weft_now() + lengths[i];
        weft_sleep_until(deadline);
        CHECK_LE(deadline, weft_now());
    }
}

static void sleep_a_scattered_time(void *next)
{
    int number = atomic_fetch_add((atomic_int *)next, 1);
    int64_t deadline = weft_now() + (number * 7919 % 500) * 10 * MICROSECOND;
    weft_sleep_until(deadline);
    CHECK_LE(deadline, weft_now());
}

ANY_CASE(time, many_sleepers_all_wake)
{
    atomic_int next = 0;
    run_many(scaled(1000), sleep_a_scattered_time, &next);
}

static void await_event_for_an_hour(void *event)
{
    CHECK_OK(weft_event_wait_until(event, weft_now() + HOUR));
}

ANY_CASE(time, an_early_deadline_overtakes_a_late_one)
{
    weft_event go = {0};
    weft_counter done = {0};
    spawn_many(10, await_event_for_an_hour, &go, &done);
    weft_sleep(MILLISECOND);
    atomic_int next = 1;
    run_many(3, sleep_a_scattered_time, &next);
    weft_event_set(&go);
    weft_wait(&done, 0);
}

static void sleep_then_increment(void *woken)
{
    weft_sleep(MILLISECOND);
    increment(woken);
}

SOLO_CASE(time, a_busy_worker_notices_a_deadline_between_jobs)
{
    atomic_int woken = 0;
    weft_counter done = {0};
    spawn_until_it_waits((weft_job){.fn = sleep_then_increment, .arg = &woken}, &done);
    while (woken == 0)
        run_many(1, do_nothing, NULL);
    weft_wait(&done, 0);
    CHECK_EQ(woken, 1);
}

static void sleep_for_ever(void *woken)
{
    weft_sleep(INT64_MAX);
    increment(woken);
}

static void leave_an_endless_sleeper(void *unused)
{
    (void)unused;
    static atomic_int woken;
    start_scheduler(DEFAULTS);
    spawn(sleep_for_ever, &woken, NULL);
    weft_sleep(10 * MILLISECOND);
    CHECK_EQ(woken, 0);
}

CASE(time, the_longest_sleep_does_not_wrap_around)
{
    skip_if(under_valgrind(), "the child ends with its scheduler alive, which Valgrind reports");
    check_child_succeeds(leave_an_endless_sleeper, NULL);
}
