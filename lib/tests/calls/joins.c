/* weft_join: the macro, and the function that a program gets with WEFT_NO_INLINE. */
#include "case.h"

static bool by_function;

#define JOIN(...) (by_function ? (weft_join)(__VA_ARGS__) : weft_join(__VA_ARGS__))
#define BOTH_WAYS for (int way = 0; by_function = way == 1, way < 2; way++)

static void fibonacci(void *arg)
{
    long *n = arg;
    if (*n < 2)
        return;
    long a = *n - 1, b = *n - 2;
    JOIN(fibonacci, &a, fibonacci, &b);
    *n = a + b;
}

static void check_fibonacci(void *unused)
{
    (void)unused;
    long n = instrumented() ? 15 : 25;
    fibonacci(&n);
    CHECK_EQ(n, instrumented() ? 610 : 75025);
}

JOB_CASE(join, runs_each_half_once)
{
    BOTH_WAYS
    check_fibonacci(NULL);
}

typedef struct rally {
    weft_semaphore turn[2];
    int strokes;
} rally;

static void play(rally *r, int side)
{
    for (int i = 0; i < 50; i++) {
        weft_semaphore_acquire(&r->turn[side]);
        r->strokes++;
        weft_semaphore_release(&r->turn[!side], 1);
    }
}

static void play_first(void *r)
{
    play(r, 0);
}

static void play_second(void *r)
{
    play(r, 1);
}

JOB_CASE(join, either_half_may_wait_for_the_other)
{
    BOTH_WAYS
    for (int server = 0; server < 2; server++) {
        rally r = {0};
        weft_semaphore_release(&r.turn[server], 1);
        JOIN(play_first, &r, play_second, &r);
        CHECK_EQ(r.strokes, 100);
    }
}

static void compute_until_one(void *count)
{
    compute_until(count, 1);
}

JOB_CASE(stranding, a_second_half_starts_while_the_first_computes)
{
    BOTH_WAYS
    for (int round = 0; round < 20; round++) {
        atomic_int ran = 0;
        check_fibonacci(NULL); /* after which the worker keeps its forks to itself */
        JOIN(workers > 1 ? compute_until_one : do_nothing, &ran, increment, &ran);
        CHECK_EQ(ran, 1);
    }
}

enum { SMALL_STACK = 64 << 10 };

static void descend_in_second(void *levels)
{
    use_stack(SMALL_STACK - (16 << 10));
    if (--*(int *)levels > 0)
        JOIN(do_nothing, NULL, descend_in_second, levels);
}

CASE(join, second_halves_nest_deeper_than_any_stack)
{
    BOTH_WAYS
    {
        int levels = 5000;
        run_job((weft_config){.stack_size = SMALL_STACK}, descend_in_second, &levels);
        CHECK_EQ(levels, 0);
    }
}

typedef struct descent {
    int levels;
    atomic_int seconds;
} descent;

static void descend_in_first(void *arg)
{
    descent *d = arg;
    if (d->levels-- > 0)
        JOIN(descend_in_first, d, increment, &d->seconds);
}

static void leave_many_pending(void *unused)
{
    (void)unused;
    descent d = {.levels = 3000};
    descend_in_first(&d);
    CHECK_EQ(d.seconds, 3000);
}

CASE(capacity, thousands_of_second_halves_can_be_pending)
{
    BOTH_WAYS
    run_root(DEFAULTS, leave_many_pending, NULL);
}

static void stop_and_join(void *unused)
{
    weft_stop(scheduler);
    check_fibonacci(unused);
    rally r = {0};
    weft_semaphore_release(&r.turn[1], 1);
    JOIN(play_first, &r, play_second, &r);
    CHECK_EQ(r.strokes, 100);
}

CASE(join, discards_no_half_after_a_stop)
{
    BOTH_WAYS
    {
        start_scheduler(DEFAULTS);
        CHECK_EQ(weft_run(scheduler, stop_and_join, NULL), -ECANCELED);
        finish_scheduler();
    }
}

static void check_priority(void *expected)
{
    CHECK_EQ(weft_current_priority(), *(weft_priority *)expected);
    weft_sleep(10 * MICROSECOND);
    CHECK_EQ(weft_current_priority(), *(weft_priority *)expected);
}

static void join_at_priority(void *expected)
{
    JOIN(check_priority, expected, check_priority, expected);
}

ANY_CASE(join, both_halves_have_the_callers_priority)
{
    for (weft_priority p = WEFT_PRIORITY_LOW; p <= WEFT_PRIORITY_HIGH; p++) {
        weft_counter done = {0};
        spawn_job((weft_job){.fn = join_at_priority, .arg = &p, .priority = p}, &done);
        weft_wait(&done, 0);
        CHECK_EQ(weft_current_priority(), WEFT_PRIORITY_NORMAL);
    }
}

static void move(void *unused)
{
    migrate(do_nothing, unused);
}

static void join_halves_that_move(void *unused)
{
    for (int round = 0; round < 10; round++) {
        atomic_int ran = 0;
        JOIN(move, unused, increment, &ran);
        CHECK_EQ(ran, 1);
        check_fibonacci(unused);
    }
}

CASE(migration, a_join_goes_on_where_its_first_half_has_moved)
{
    BOTH_WAYS
    run_job(DEFAULTS, join_halves_that_move, NULL);
}

static void kick_and_leave(void *done)
{
    spawn(do_nothing, NULL, done);
}

JOB_CASE(join, a_half_may_leave_jobs_behind)
{
    BOTH_WAYS
    {
        weft_counter done = {0};
        for (int round = 0; round < 1000; round++)
            JOIN(kick_and_leave, &done, kick_and_leave, &done);
        weft_wait(&done, 0);
        CHECK_EQ(weft_counter_value(&done), 0);
    }
}

static void join_and_stay(void *unused)
{
    int home = weft_worker_index();
    for (int round = 0; round < 20; round++) {
        weft_priority normal = WEFT_PRIORITY_NORMAL;
        JOIN(do_nothing, unused, check_priority, &normal);
        CHECK_EQ(weft_worker_index(), home);
    }
}

JOB_CASE(join, leaves_a_tied_job_where_it_was)
{
    weft_counter done = {0};
    for (int i = 0; i < 8; i++)
        spawn_job((weft_job){.fn = join_and_stay,
                             .flags = i % 2 ? WEFT_JOB_STICKY : WEFT_JOB_MAIN_THREAD},
                  &done);
    weft_wait(&done, 0);
}
