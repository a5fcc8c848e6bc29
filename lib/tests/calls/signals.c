/* The semaphore, the event and the barrier. */
#include "case.h"

ANY_CASE(semaphore, holds_exactly_the_tokens_released)
{
    weft_semaphore s = {0};
    weft_semaphore_release(&s, 0);
    CHECK_EQ(weft_semaphore_acquire_until(&s, 0), -ETIMEDOUT);
    int64_t deadline = weft_now() + MILLISECOND;
    CHECK_EQ(weft_semaphore_acquire_until(&s, deadline), -ETIMEDOUT);
    CHECK_LE(deadline, weft_now());
    weft_semaphore_release(&s, 2);
    weft_semaphore_acquire(&s);
    CHECK_OK(weft_semaphore_acquire_until(&s, 0));
    CHECK_EQ(weft_semaphore_acquire_until(&s, 0), -ETIMEDOUT);
    weft_semaphore_release(&s, INT64_MAX);
    CHECK_OK(weft_semaphore_acquire_until(&s, 0));
}

typedef struct room {
    weft_semaphore seats;
    atomic_int inside;
} room;

static void visit_room(void *arg)
{
    room *r = arg;
    for (int i = 0; i < scaled(400); i++) {
        weft_semaphore_acquire(&r->seats);
        CHECK_LE(++r->inside, 3);
        if (weft_current())
            weft_yield();
        r->inside--;
        weft_semaphore_release(&r->seats, 1);
    }
}

ANY_CASE(semaphore, admits_no_more_than_its_tokens)
{
    room r = {0};
    weft_semaphore_release(&r.seats, 3);
    pthread_t thread = start_thread(visit_room, &r);
    run_many(10, visit_room, &r);
    join_thread(thread);
    for (int i = 0; i < 3; i++)
        CHECK_OK(weft_semaphore_acquire_until(&r.seats, 0));
    CHECK_EQ(weft_semaphore_acquire_until(&r.seats, 0), -ETIMEDOUT);
}

static void acquire_then_write(void *arg)
{
    weft_semaphore_acquire(((entry *)arg)->object);
    write_entry(arg);
}

SOLO_CASE(semaphore, serves_the_oldest_first_and_lets_nobody_barge)
{
    weft_semaphore s = {0};
    diary served = {0};
    weft_counter done = {0};
    entry entries[5];
    line_up(entries, "abcxx", (entry){.diary = &served, .object = &s}, acquire_then_write, &done);
    for (int left = 4; left >= 2; left--) {
        weft_semaphore_release(&s, 1);
        CHECK_EQ(weft_semaphore_acquire_until(&s, 0), -ETIMEDOUT);
        weft_wait(&done, left);
    }
    weft_semaphore_release(&s, 3);
    weft_wait(&done, 0);
    CHECK_DIARY(&served, "abcxx");
    CHECK_OK(weft_semaphore_acquire_until(&s, 0));
    CHECK_EQ(weft_semaphore_acquire_until(&s, 0), -ETIMEDOUT);
}

ANY_CASE(event, stays_set_until_reset_however_often_either_is_done)
{
    weft_event e = {0};
    for (int round = 0; round < 3; round++) {
        CHECK_EQ(weft_event_wait_until(&e, 0), -ETIMEDOUT);
        int64_t deadline = weft_now() + 200 * MICROSECOND;
        CHECK_EQ(weft_event_wait_until(&e, deadline), -ETIMEDOUT);
        CHECK_LE(deadline, weft_now());
        for (int i = 0; i <= round; i++)
            weft_event_set(&e);
        weft_event_wait(&e);
        CHECK_OK(weft_event_wait_until(&e, 0));
        for (int i = round; i < 3; i++)
            weft_event_reset(&e);
    }
}

typedef struct notice {
    weft_event posted;
    int text;
} notice;

static void read_notice(void *arg)
{
    notice *n = arg;
    weft_event_wait(&n->posted);
    CHECK_EQ(n->text, 42);
}

ANY_CASE(event, wakes_all_jobs_and_threads)
{
    notice n = {0};
    weft_counter done = {0};
    pthread_t thread = start_thread(read_notice, &n);
    spawn_many(40, read_notice, &n, &done);
    weft_sleep(MILLISECOND);
    n.text = 42;
    weft_event_set(&n.posted);
    weft_wait(&done, 0);
    join_thread(thread);
}

SOLO_CASE(event, wakes_its_waiters_though_reset_at_once)
{
    notice n = {.text = 42};
    weft_counter done = {0};
    for (int i = 0; i < 3; i++)
        spawn_until_it_waits((weft_job){.fn = read_notice, .arg = &n}, &done);
    weft_event_set(&n.posted);
    weft_event_reset(&n.posted);
    weft_wait(&done, 0);
}

ANY_CASE(barrier, needs_a_party_and_lets_a_single_one_through)
{
    weft_barrier b;
    memset(&b, 0xff, sizeof b);
    CHECK_EQ(weft_barrier_init(&b, 0), -EINVAL);
    CHECK_OK(weft_barrier_init(&b, 1));
    CHECK_EQ(weft_barrier_wait(&b), 1);
    CHECK_EQ(weft_barrier_wait_until(&b, 0), 1);
}

enum { PARTIES = 7 };

typedef struct lockstep {
    weft_barrier barrier;
    atomic_int seats;
    atomic_int last_arrivals;
    int step_of[2][PARTIES];
} lockstep;

static void march(void *arg)
{
    lockstep *l = arg;
    int seat = l->seats++;
    for (int step = 1; step <= scaled(200); step++) {
        l->step_of[step % 2][seat] = step;
        l->last_arrivals += weft_barrier_wait(&l->barrier);
        for (int other = 0; other < PARTIES; other++)
            CHECK_EQ(l->step_of[step % 2][other], step);
    }
}

ANY_CASE(barrier, keeps_jobs_and_threads_in_step_with_one_last_arrival)
{
    lockstep l = {0};
    weft_counter done = {0};
    CHECK_OK(weft_barrier_init(&l.barrier, PARTIES));
    pthread_t thread = start_thread(march, &l);
    spawn_many(PARTIES - 2, march, &l, &done);
    march(&l);
    weft_wait(&done, 0);
    join_thread(thread);
    CHECK_EQ(l.last_arrivals, scaled(200));
}

static void arrive_early(void *barrier)
{
    CHECK_EQ(weft_barrier_wait_until(barrier, weft_now() + HOUR), 0);
}

SOLO_CASE(barrier, a_caller_that_times_out_has_not_arrived)
{
    weft_barrier b;
    weft_counter done = {0};
    CHECK_OK(weft_barrier_init(&b, 3));
    spawn_until_it_waits((weft_job){.fn = arrive_early, .arg = &b}, &done);
    CHECK_EQ(weft_barrier_wait_until(&b, 0), -ETIMEDOUT);
    CHECK_EQ(weft_barrier_wait_until(&b, weft_now() + MILLISECOND), -ETIMEDOUT);
    CHECK_EQ(weft_barrier_wait_until(&b, 0), -ETIMEDOUT);
    spawn_until_it_waits((weft_job){.fn = arrive_early, .arg = &b}, &done);
    CHECK_EQ(weft_barrier_wait_until(&b, 0), 1);
    weft_wait(&done, 0);
}
