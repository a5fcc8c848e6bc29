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
    world.count = between(1, 6);
    EXPECT(weft_channel_create(&world.channel, sizeof(int), (size_t)model_random(3)) == 0);
    run_parties(between(3, 4), send_or_receive);
    expect_each_ran_once(world.count);
    weft_channel_destroy(world.channel);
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

/* ---- More waiters than a worker watches ---- */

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
    {"barrier", barrier},
    {"crowd", crowd},
    {"seen-kick", seen_kick},
    {0},
};
