#include "program.h"

#include <stdlib.h>

bool main_thread_is_serving;
atomic_ullong jobs_started, forks;

/* SplitMix64 */
uint64_t next_random(actor *a)
{
    uint64_t z = a->random += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

int pick(actor *a, int count)
{
    return (int)(next_random(a) % (uint64_t)count);
}

int64_t pick_deadline(actor *a, int tries)
{
    /* Retries draw from a copy, or timing would change what the seed goes on to do. */
    actor copy = {.random = a->random + (uint64_t)tries};
    actor *source = tries == 0 ? a : &copy;
    switch (tries < 3 ? pick(source, 5) : -1) {
    case 0:
        return 0;
    case 1:
        return weft_now() + pick(source, 3000);
    case 2:
        return weft_now() + pick(source, 100000);
    case 3:
        return weft_now() + HOUR;
    default:
        return WEFT_FOREVER;
    }
}

weft_priority pick_priority(actor *a)
{
    return pick(a, 2) ? WEFT_PRIORITY_NORMAL : (weft_priority)(pick(a, 3) - 1);
}

static const weft_local own_actor;

static void act(void *arg)
{
    actor *a = arg;
    a->role(a);
    a->runs++;
}

static void count_job(void *unused)
{
    (void)unused;
    atomic_fetch_add_explicit(&jobs_started, 1, memory_order_relaxed);
}

static void act_as_job(void *arg)
{
    actor *a = arg;
    count_job(NULL);
    int home = weft_worker_index();
    bool uses_local = pick(a, 8) == 0;
    CHECK(weft_local_get(&own_actor) == NULL);
    if (uses_local)
        CHECK_OK(weft_local_set(&own_actor, a));
    CHECK(!(a->job.flags & WEFT_JOB_MAIN_THREAD) || weft_is_main_thread());
    a->role(a);
    CHECK(!(a->job.flags & WEFT_JOB_MAIN_THREAD) || weft_is_main_thread());
    CHECK(!(a->job.flags & WEFT_JOB_STICKY) || weft_worker_index() == home);
    CHECK(weft_local_get(&own_actor) == (uses_local ? a : NULL));
    a->runs++;
}

static unsigned pick_flags(actor *a)
{
    int choice = pick(a, 16);
    if (choice == 0 && main_thread_is_serving)
        return WEFT_JOB_MAIN_THREAD;
    return choice == 1 ? WEFT_JOB_STICKY : 0;
}

static void start_jobs(actor *director, const weft_job *jobs, int count, weft_counter *done)
{
    int way = pick(director, 8);
    if (way < 3 && weft_current()) {
        weft_kick_batch(jobs, (size_t)count, done);
        return;
    }
    if (way == 4 && weft_current()) {
        weft_counter gate = {0};
        for (int i = 0; i < count; i++) {
            if (pick(director, 2))
                spawn(count_job, NULL, &gate);
            weft_kick_after(&gate, &jobs[i], done);
        }
        weft_wait(&gate, 0);
        return;
    }
    for (int i = 0; i < count; i++)
        if (way == 3)
            CHECK_OK(weft_submit(scheduler, &jobs[i], done));
        else
            spawn_job(jobs[i], done);
}

static void join_jobs(actor *director, int count, weft_counter *done)
{
    if (pick(director, 4) == 0)
        weft_wait(done, pick(director, count + 1));
    if (pick(director, 4) > 0)
        weft_wait(done, 0);
    else
        for (int tries = 0; weft_wait_until(done, 0, pick_deadline(director, tries)) != 0;)
            tries++;
}

void perform(actor *director, int cast_size, void (*role)(actor *), void *scene)
{
    actor *cast = calloc((size_t)cast_size, sizeof *cast);
    weft_counter *done = calloc(1, sizeof *done);
    CHECK(cast && done && 0 < cast_size && cast_size <= MAX_CAST);
    /* Half of all casts are alike, which is what a scheduler's fast paths are for. */
    bool alike = pick(director, 2);
    weft_job jobs[MAX_CAST] = {0};
    for (int i = 0; i < cast_size; i++) {
        cast[i] = (actor){.random = next_random(director),
                          .budget = director->budget / cast_size,
                          .seat = i,
                          .cast_size = cast_size,
                          .scene = scene,
                          .role = role,
                          .job = {.fn = act_as_job, .arg = &cast[i], .name = "actor"}};
        if (!alike) {
            cast[i].job.priority = pick_priority(director);
            cast[i].job.flags = pick_flags(director);
        }
        jobs[i] = cast[i].job;
    }
    int way = pick(director, 24);
    bool last_is_thread = way == 0;
    bool last_is_director = way > 16;
    actor *last = &cast[cast_size - 1];
    int job_count = cast_size - (last_is_thread || last_is_director);
    pthread_t thread = last_is_thread ? start_thread(act, last) : pthread_self();
    start_jobs(director, jobs, job_count, done);
    if (last_is_director)
        act(last);
    join_jobs(director, job_count, done);
    free(done);
    if (last_is_thread)
        join_thread(thread);
    for (int i = 0; i < cast_size; i++)
        CHECK_EQ(cast[i].runs, 1);
    free(cast);
}

static void digress_holding_scratch(actor *a)
{
    weft_arena *arena = weft_scratch(NULL, 0);
    CHECK(arena != NULL);
    size_t mark = weft_arena_mark(arena);
    uint64_t *word = weft_arena_alloc(arena, sizeof *word, 0);
    CHECK(word != NULL);
    uint64_t value = *word = next_random(a);
    digress(a);
    CHECK(*word == value);
    weft_arena_rewind(arena, mark);
}

static void spend_on_a_scene(actor *a)
{
    int whole = a->budget;
    a->budget = whole / 2;
    play_a_scene(a);
    a->budget = whole / 2;
}

void digress(actor *a)
{
    int choice = pick(a, 64);
    if (choice < 16 && a->budget >= 4)
        spend_on_a_scene(a);
    else if (choice < 24 && weft_current())
        weft_yield();
    else if (choice == 24)
        weft_sleep(pick(a, 30000));
    else if (choice == 25 && pick(a, 4) == 0)
        CHECK_OK(weft_blocking(do_nothing, NULL));
    else if (choice == 26)
        digress_holding_scratch(a);
    else if (choice > 56)
        for (volatile int spins = pick(a, 3000); spins > 0; spins--)
            continue;
}
