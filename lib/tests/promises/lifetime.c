/* What may be freed after a wait, and what a wait may run. */
#include "case.h"

#include <unistd.h>

/* An object that its waiter reuses at once. A late write by the library shows
 * in the pattern; a late read shows as a crash on it, or under the sanitizers. */
typedef struct parcel {
    union {
        weft_counter counter;
        weft_event event;
        weft_semaphore semaphore;
        struct {
            weft_mutex mutex;
            weft_cond cond;
            int users;
        };
        weft_channel *channel;
    };
} parcel;

typedef struct handover {
    weft_fn *signal;
    parcel *parcel;
    atomic_int returned;
} handover;

static void signal_and_report(void *arg)
{
    handover *h = arg;
    h->signal(h->parcel);
    h->returned = 1;
}

static void check_reusable(void (*prepare)(parcel *), weft_fn *signal, void (*await)(parcel *))
{
    parcel pattern;
    memset(&pattern, 0xa5, sizeof pattern);
    bool tool_watches = instrumented();
    for (int round = 0; round < scaled(1000); round++) {
        handover h = {.signal = signal, .parcel = allocate(1, sizeof(parcel))};
        weft_counter done = {0};
        if (prepare)
            prepare(h.parcel);
        spawn(signal_and_report, &h, &done);
        await(h.parcel);
        if (tool_watches)
            free(h.parcel);
        else
            memcpy(h.parcel, &pattern, sizeof pattern);
        weft_wait(&done, 0);
        CHECK_EQ(h.returned, 1);
        if (!tool_watches) {
            CHECK_OK(memcmp((char *)h.parcel, (char *)&pattern, sizeof pattern));
            free(h.parcel);
        }
    }
}

static void lower_counter(void *counter)
{
    weft_counter_add(counter, -1);
}

static void await_counter(parcel *p)
{
    weft_wait(&p->counter, -1);
}

static void poll_counter(parcel *p)
{
    while (weft_wait_until(&p->counter, -1, 0) != 0)
        if (weft_current())
            weft_yield();
        else
            usleep(1);
}

static void kick_onto_counter(parcel *p)
{
    weft_job jobs[] = {{.fn = do_nothing}, {.fn = do_nothing}, {.fn = do_nothing}};
    spawn_job(jobs[0], &p->counter);
    if (weft_current())
        weft_kick_batch(jobs, 3, &p->counter);
}

static void join_counter(parcel *p)
{
    weft_wait(&p->counter, 0);
}

ANY_CASE(free_after_wait, a_counter_can_go_after_its_wait)
{
    check_reusable(NULL, lower_counter, await_counter);
    check_reusable(NULL, lower_counter, poll_counter);
    check_reusable(kick_onto_counter, do_nothing, join_counter);
}

static void await_parcel_event(parcel *p)
{
    weft_event_wait(&p->event);
}

static void release_token(void *semaphore)
{
    weft_semaphore_release(semaphore, 1);
}

static void acquire_token(parcel *p)
{
    weft_semaphore_acquire(&p->semaphore);
}

ANY_CASE(free_after_wait, an_event_or_semaphore_can_go_after_its_wait)
{
    check_reusable(NULL, set_event, await_parcel_event);
    check_reusable(NULL, release_token, acquire_token);
}

static void leave_under_mutex(void *arg)
{
    parcel *p = arg;
    weft_mutex_lock(&p->mutex);
    p->users = 1;
    weft_cond_signal(&p->cond);
    weft_mutex_unlock(&p->mutex);
}

static void await_under_mutex(parcel *p)
{
    weft_mutex_lock(&p->mutex);
    while (p->users == 0)
        weft_cond_wait(&p->cond, &p->mutex);
    weft_mutex_unlock(&p->mutex);
}

ANY_CASE(free_after_wait, a_mutex_and_cond_can_go_after_the_unlock)
{
    check_reusable(NULL, leave_under_mutex, await_under_mutex);
}

static void open_channel(parcel *p)
{
    CHECK_OK(weft_channel_create(&p->channel, 1, 1));
}

static void send_item(void *p)
{
    CHECK_OK(weft_channel_send(((parcel *)p)->channel, "x"));
}

static void close_channel(void *p)
{
    weft_channel_close(((parcel *)p)->channel);
}

static void receive_and_destroy(parcel *p)
{
    char item;
    int status = weft_channel_receive(p->channel, &item);
    CHECK(status == 0 || status == -EPIPE);
    weft_channel_destroy(p->channel);
}

ANY_CASE(free_after_wait, a_channel_can_go_after_its_last_receive)
{
    check_reusable(open_channel, send_item, receive_and_destroy);
    check_reusable(open_channel, close_channel, receive_and_destroy);
}

typedef struct locked_loop {
    weft_mutex mutex;
    atomic_int ranges;
    int turns;
} locked_loop;

static void yield_in_range(size_t begin, size_t end, void *arg)
{
    ((locked_loop *)arg)->ranges += (int)(end - begin);
    weft_yield();
}

static void loop_under_mutex(void *arg)
{
    locked_loop *l = arg;
    weft_mutex_lock(&l->mutex);
    weft_for(16, 1, WEFT_PRIORITY_NORMAL, yield_in_range, l);
    run_many(4, do_nothing, NULL);
    l->turns++;
    weft_mutex_unlock(&l->mutex);
}

ANY_CASE(nesting, a_mutex_can_be_held_across_a_loop_and_a_join)
{
    locked_loop l = {0};
    run_many(50, loop_under_mutex, &l);
    CHECK_EQ(l.turns, 50);
    CHECK_EQ(l.ranges, 50 * 16);
}

JOB_CASE(nesting, a_join_returns_though_jobs_queued_around_its_own_wait_for_it)
{
    for (int round = 0; round < scaled(200); round++) {
        weft_event joined = {0};
        weft_counter unrelated = {0};
        weft_counter own = {0};
        atomic_int runs = 0;
        for (int i = 0; i < 6; i++)
            if (round >> i & 1)
                spawn(await_event, &joined, &unrelated);
            else
                spawn(increment, &runs, &own);
        weft_wait(&own, 0);
        weft_event_set(&joined);
        weft_wait(&unrelated, 0);
        CHECK_EQ(runs, 6 - __builtin_popcount(round & 63));
    }
}

JOB_CASE(nesting, a_timed_or_partial_wait_runs_not_even_its_own_jobs)
{
    weft_event returned = {0};
    weft_counter done = {0};
    spawn(await_event, &returned, &done);
    spawn(do_nothing, NULL, &done);
    spawn(await_event, &returned, &done);
    weft_wait(&done, 2);
    spawn(await_event, &returned, &done);
    CHECK_EQ(weft_wait_until(&done, 0, weft_now() + MILLISECOND), -ETIMEDOUT);
    weft_event_set(&returned);
    weft_wait(&done, 0);
}

enum { STACK = 64 << 10 };

static void use_stack_at_every_level(void *levels)
{
    /* A job may start anywhere in what its waiter has left. */
    volatile char padding[1 + (intptr_t)levels * 1500 % (STACK / 2)];
    padding[0] = 0;
    use_stack(STACK - sizeof padding - (instrumented() ? 8192 : 512));
    if (levels)
        run_many(1, use_stack_at_every_level, (void *)((intptr_t)levels - 1));
    CHECK_EQ(padding[0], 0);
}

CASE(nesting, a_job_that_a_wait_runs_has_a_full_stack)
{
    run_job((weft_config){.stack_size = STACK}, use_stack_at_every_level, (void *)300);
}
