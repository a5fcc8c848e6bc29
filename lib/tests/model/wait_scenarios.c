/* The primitives, between all kinds of parties. */
#include <stdlib.h>

#include "scenario.h"

/* For a wait that is repeated when it times out. */
static int64_t any_deadline(void)
{
    return model_random(3) == 0 ? near_deadline() : WEFT_FOREVER;
}

/* ---- Park against wake, and signal against free ---- */

/* Two parties take turns. Each gate is freed the moment that it has been passed. */
static void take_turns(void *party)
{
    for (int turn = 0; turn < world.count; turn++) {
        if (turn % 2 == index_of(party)) {
            dawdle();
            gate_open(world.gates[turn]);
        } else {
            gate_pass(world.gates[turn]);
            gate_free(world.gates[turn]);
        }
    }
}

static void rally(void)
{
    world.count = between(1, 5);
    for (int i = 0; i < world.count; i++)
        world.gates[i] = gate_create(1);
    run_parties(2, take_turns);
}

static void join_and_free(void *party)
{
    int index = index_of(party);
    weft_counter *done = calloc(1, sizeof *done);
    EXPECT(done);
    weft_job job = job_of(count_run, index);
    if (weft_current()) {
        weft_kick(&job, done);
        dawdle();
    } else {
        count_run(party);
    }
    if (model_random(2) || weft_counter_value(done) > 0)
        weft_wait(done, 0);
    free(done);
    EXPECT(world.runs[index] == 1);
}

static void joins(void)
{
    run_parties(between(1, 3), join_and_free);
}

/* ---- Counters ---- */

/* Party 0 steps the count down, and each other one waits for a value of its own. */
static void step_or_wait(void *party)
{
    if (index_of(party) > 0) {
        int value = between(1, world.count);
        while (weft_wait_until(&world.counter, -value, any_deadline()) != 0)
            ;
        EXPECT(world.runs[value] == 1);
        return;
    }
    for (int value = 0, step; value < world.count; value += step) {
        step = between(1, 2);
        for (int i = 1; i <= step; i++)
            world.runs[value + i]++;
        dawdle();
        weft_counter_add(&world.counter, -step);
    }
}

static void counter(void)
{
    world.count = between(1, 4);
    run_parties(between(2, 5), step_or_wait);
}

/* The counter lies on the root's stack, where the root's own kicks take a short
 * cut. Other jobs kick onto it too, and a plain thread waits on it. */
static void kick_a_sibling(void *index)
{
    count_run(index);
    weft_job job = job_of(count_run, index_of(index) + 1);
    weft_kick(&job, world.shared);
}

static void await_shared_counter(void *unused)
{
    (void)unused;
    dawdle();
    if (model_random(2) || weft_counter_value(world.shared) != 0)
        weft_wait(world.shared, 0);
    expect_each_ran_once(world.count);
}

static void share_a_counter(void *unused)
{
    weft_counter shared = {0};
    world.shared = &shared;
    world.count = 2 * between(1, 3);
    weft_counter_add(&shared, 1); /* until all have been kicked */
    struct wf_thread *waiter = start_thread(await_shared_counter, 0);
    for (int i = 0; i < world.count; i += 2) {
        weft_job job = job_of(kick_a_sibling, i);
        weft_kick(&job, &shared);
        dawdle();
    }
    weft_counter_add(&shared, -1);
    await_shared_counter(unused);
    wf_thread_join(waiter);
    world.shared = NULL;
}

static void shared_counter(void)
{
    run_root(between(1, 3), share_a_counter);
}

static void lower_shared_counter(void *unused)
{
    (void)unused;
    weft_counter_add(world.shared, -1);
}

static void note_whether_job_ran(void *unused)
{
    (void)unused;
    weft_wait(world.shared, 0);
    world.count = (int)weft_counter_value(&world.counter);
}

static void raise_world_counter(void *unused)
{
    (void)unused;
    weft_counter_add(&world.counter, 1);
}

/* If the kicker sees its kick on top of the first count, the counter has not been at zero. */
static void kick_beside_last_decrement(void *unused)
{
    (void)unused;
    weft_counter shared = {0};
    world.shared = &shared;
    weft_counter_add(&shared, 1);
    struct wf_thread *waiter = start_thread(note_whether_job_ran, 0);
    dawdle();
    struct wf_thread *signaller = start_thread(lower_shared_counter, 0);
    weft_kick(&(weft_job){.fn = raise_world_counter}, &shared);
    bool overlapped = weft_counter_value(&shared) == 2;
    weft_wait(&shared, 0);
    wf_thread_join(waiter);
    wf_thread_join(signaller);
    EXPECT(!overlapped || world.count == 1);
    world.shared = NULL;
}

static void seen_kick(void)
{
    run_root(1, kick_beside_last_decrement);
}

/* ---- Jobs that end on their counter's own stack, where that takes no latch after a tick ---- */

static void await_value(void *value)
{
    model_compute(model_random(2 * MICROSECOND));
    weft_wait(world.shared, index_of(value));
}

static void lower_soon(void *unused)
{
    model_compute(model_random(2 * MICROSECOND));
    lower_shared_counter(unused);
}

/* The count has been zero, so the job that was deferred until then must start. */
static void raise_at_zero(void *unused)
{
    (void)unused;
    model_compute(model_random(MICROSECOND));
    /* A latch is not fair, so the looks grow rarer. */
    for (int pause = 100; weft_wait_until(world.shared, 0, 0) != 0; pause += 10)
        model_compute(model_random(pause));
    weft_counter_add(world.shared, 1);
    model_await(MARK_REACHED, world.count);
    weft_counter_add(world.shared, -1);
}

static void end_jobs_in_place(void *unused)
{
    (void)unused;
    for (int rounds = between(1, 3); rounds > 0; rounds--) {
        weft_counter shared = {0};
        world.shared = &shared;
        if (model_random(2))
            model_compute(2 * model_tuning.tick_ns);
        join_a_few_times();
        int kind = model_random(3), value = kind == 1 ? -1 : 0;
        for (int kicks = between(1, 2); kicks > 0; kicks--)
            weft_kick(&(weft_job){.fn = do_nothing}, &shared);
        if (kind == 2) {
            world.count++;
            weft_kick_after(&shared, &(weft_job){.fn = pass_by}, &world.done);
        }
        struct wf_thread *waiter = start_thread(kind == 2 ? raise_at_zero : await_value, value);
        struct wf_thread *lowerer = kind == 1 ? start_thread(lower_soon, 0) : NULL;
        model_compute(model_random(2 * MICROSECOND));
        weft_wait(&shared, value);
        weft_wait(&world.done, 0);
        wf_thread_join(waiter);
        if (lowerer)
            wf_thread_join(lowerer);
    }
    world.shared = NULL;
}

static void own_ends(void)
{
    model_tuning.tick_ns = MICROSECOND << model_random(3);
    run_root(between(1, 2), end_jobs_in_place);
}

/* ---- Kicks that wait for a counter ---- */

static void follow_counter(void *index)
{
    EXPECT(index_of(index) > 0 ? world.runs[0] == 1 : world.total == 1);
    count_run(index);
}

static void lower_world_counter(void *unused)
{
    (void)unused;
    dawdle();
    world.total = 1;
    weft_counter_add(&world.counter, -1);
}

static void defer_jobs(void *unused)
{
    (void)unused;
    for (int i = 0; i < world.count; i++) {
        weft_job job = job_of(follow_counter, i);
        job.flags = model_random(4) ? 0 : WEFT_JOB_MAIN_THREAD;
        weft_kick_after(i == 0 ? &world.counter : &world.done, &job, i == 0 ? &world.done : NULL);
    }
}

/* Nobody waits for these jobs but weft_destroy. */
static void deferred(void)
{
    world.count = between(1, 4);
    weft_counter_add(&world.counter, 1);
    struct wf_thread *outsider = start_thread(lower_world_counter, 0);
    run_root(between(1, 3), defer_jobs);
    expect_each_ran_once(world.count);
    wf_thread_join(outsider);
}

/* ---- Progress ---- */

/* Party 0 raises two numbers, and each other one waits for a step of either. */
static void raise_or_await(void *party)
{
    if (index_of(party) > 0) {
        int which = model_random(2), step = between(1, world.count);
        dawdle();
        while (await_progress(world.watched[which], (uint64_t)step, any_deadline()) != 0)
            ;
        EXPECT(world.runs[2 * step + which] == 1);
        return;
    }
    for (int step = 1; step <= world.count; step++)
        for (int which = 0; which < 2; which++) {
            if (model_random(2))
                dawdle();
            world.runs[2 * step + which]++;
            weft_progress_set(world.watched[which], (uint64_t)step);
        }
}

/* In half of the runs the two share a row of the library's table. */
static void progress(void)
{
    weft_progress *many = calloc(4 << WEFT_WATCH_BITS_, sizeof *many), *other = many + 1;
    EXPECT(many);
    if (model_random(2))
        while (weft_watch_index_(other) != weft_watch_index_(many))
            other++;
    world.watched[0] = many;
    world.watched[1] = other;
    world.count = between(1, 3);
    for (int sets = model_random(3); sets > 0; sets--)
        weft_progress_set(other, 0); /* so that its writer is soon excused */
    run_parties(between(2, 4), raise_or_await);
    free(many);
}

/* ---- Mutexes. The last party to use this one frees it as it unlocks. ---- */

static void lock_somehow(weft_mutex *mutex)
{
    if (model_random(4) == 0 && weft_mutex_trylock(mutex) == 0)
        return;
    while (weft_mutex_lock_until(mutex, any_deadline()) != 0)
        ;
}

static void use_mutex(void *unused)
{
    (void)unused;
    struct gate *gate = world.gates[0];
    for (int round = 0; round < world.count; round++) {
        lock_somehow(&gate->mutex);
        bool last = --world.total == 0;
        if (weft_current() && model_random(3) == 0)
            weft_yield();
        dawdle();
        weft_mutex_unlock(&gate->mutex);
        if (last)
            gate_free(gate);
    }
}

static void mutex(void)
{
    int parties = between(2, 4);
    world.count = between(1, 3);
    world.total = parties * world.count;
    world.gates[0] = gate_create(0);
    run_parties(parties, use_mutex);
    EXPECT(world.total == 0);
}

/* ---- Time-out against signal ---- */

static void release_or_acquire(void *party)
{
    int index = index_of(party);
    for (int round = 0; round < world.count; round++) {
        if (index == 0) {
            dawdle();
            weft_semaphore_release(&world.semaphore, 1);
        } else {
            world.runs[index] +=
                weft_semaphore_acquire_until(&world.semaphore, near_deadline()) == 0;
        }
    }
}

static void tokens(void)
{
    world.count = between(1, 3);
    run_parties(between(2, 3), release_or_acquire);
    int left = 0;
    while (weft_semaphore_acquire_until(&world.semaphore, 0) == 0)
        left++;
    EXPECT(world.runs[1] + world.runs[2] + left == world.count);
}

/* Parties 0 and 1 send the even and the odd numbers. The last to finish closes. */
static void send_or_receive(void *party)
{
    int item = index_of(party);
    if (item < 2) {
        for (; item < world.count; item += 2)
            while (weft_channel_send_until(world.channel, &item, any_deadline()) != 0)
                ;
        weft_mutex_lock(&world.mutex);
        if (++world.total == 2)
            weft_channel_close(world.channel);
        weft_mutex_unlock(&world.mutex);
        return;
    }
    int latest[2] = {-1, -1};
    for (int result;
         (result = weft_channel_receive_until(world.channel, &item, any_deadline())) != -EPIPE;) {
        if (result != 0)
            continue;
        EXPECT(item > latest[item % 2]);
        latest[item % 2] = item;
        world.runs[item]++;
    }
}

static void channel(void)
{
    world.count = between(1, 8);
    EXPECT(weft_channel_create(&world.channel, sizeof(int), (size_t)model_random(4)) == 0);
    run_parties(between(3, 4), send_or_receive);
    expect_each_ran_once(world.count);
    weft_channel_destroy(world.channel);
}

/* The ends thaw once items pile up. The only receiver frees the channel with the last item. */
static void stream_or_drain(void *party)
{
    weft_channel *c = world.channel;
    int senders = world.total, item = index_of(party);
    for (; index_of(party) < senders && item < world.count; item += senders) {
        world.runs[item]++;
        EXPECT(weft_channel_send(c, &item) == 0);
        weft_counter_add(&world.counter, -1);
    }
    if (index_of(party) < senders)
        return;
    int latest[3] = {-1, -1, -1};
    for (int left = world.count; left > 0; left--) {
        if (model_random(4) == 0) /* no sender waits while there is room */
            weft_wait(&world.counter,
                      left > world.capacity ? left - world.capacity - world.count : -world.count);
        while (weft_channel_receive_until(c, &item, any_deadline()) != 0)
            ;
        EXPECT(item > latest[item % senders] && world.runs[item]-- == 1);
        latest[item % senders] = item;
    }
    weft_channel_destroy(c);
}

static void stream(void)
{
    world.count = between(2, 10);
    world.total = between(1, 3);
    world.capacity = between(2, 4);
    EXPECT(weft_channel_create(&world.channel, sizeof(int), (size_t)world.capacity) == 0);
    run_parties(world.total + 1, stream_or_drain);
}

enum { ROUNDS = 3, MOST_PARTIES = 3 };

static void cross_barriers(void *party)
{
    for (int round = 0; round < ROUNDS; round++) {
        int *arrived = &world.runs[round * MOST_PARTIES];
        arrived[index_of(party)] = 1;
        int result;
        while ((result = weft_barrier_wait_until(&world.barrier, any_deadline())) < 0)
            ;
        if (result == 1)
            world.total++;
        for (int i = 0; i < world.count; i++)
            EXPECT(arrived[i] == 1);
    }
}

static void barrier(void)
{
    world.count = between(2, MOST_PARTIES);
    EXPECT(weft_barrier_init(&world.barrier, (size_t)world.count) == 0);
    run_parties(world.count, cross_barriers);
    EXPECT(world.total == ROUNDS);
}

/* ---- More waiters than a worker polls ---- */

static void open_or_pass(void *party)
{
    if (index_of(party) > 0) {
        gate_pass(world.gates[0]);
        return;
    }
    weft_sleep_until(near_deadline());
    gate_open(world.gates[0]);
}

static void crowd(void)
{
    int parties = between(3, 6);
    world.gates[0] = gate_create(parties - 1);
    run_parties(parties, open_or_pass);
    gate_free(world.gates[0]);
}

const struct scenario wait_scenarios[] = {
    {"rally", rally},
    {"joins", joins},
    {"counter", counter},
    {"shared-counter", shared_counter},
    {"mutex", mutex},
    {"tokens", tokens},
    {"channel", channel},
    {"own-ends", own_ends},
    {"stream", stream},
    {"deferred", deferred},
    {"progress", progress},
    {"barrier", barrier},
    {"crowd", crowd},
    {"seen-kick", seen_kick},
    {0},
};
