/* A burst leaves nothing behind: stacks, arenas and helpers go back after some seconds. */
#include "case.h"

#include <unistd.h>

enum { CROWD = 600, HELPERS = 40, SCRATCH = 256 << 10, DEPTH = 100 << 10 };

static void use_memory_and_wait(void *barrier)
{
    char *block = weft_arena_alloc(weft_scratch(NULL, 0), SCRATCH, 0);
    CHECK(block != NULL);
    memset(block, 1, SCRATCH);
    use_stack(DEPTH);
    weft_barrier_wait(barrier);
}

static void meet_on_helper(void *arrived)
{
    increment(arrived);
    compute_until(arrived, HELPERS);
}

static void occupy_a_helper(void *arrived)
{
    CHECK_OK(weft_blocking(meet_on_helper, arrived));
}

static void burst(void *unused)
{
    (void)unused;
    int crowd = sizeof(void *) == 4 ? CROWD / 4 : scaled(CROWD);
    weft_barrier all;
    atomic_int arrived = 0;
    CHECK_OK(weft_barrier_init(&all, crowd));
    run_many(crowd, use_memory_and_wait, &all);
    run_many(HELPERS, occupy_a_helper, &arrived);
    CHECK_LE(crowd, stats().stacks);
}

typedef struct footprint {
    size_t resident;
    int threads;
} footprint;

static footprint start(void)
{
    start_scheduler((weft_config){.scratch_size = 1 << 20});
    return (footprint){resident_bytes(), thread_count()};
}

/* `in_use` stacks aside, a worker keeps one. */
static bool is_back_to(const footprint *before, int in_use)
{
    return stats().stacks <= (uint64_t)workers + in_use &&
           (instrumented() || (thread_count() <= before->threads &&
                               resident_bytes() <= before->resident + (16 << 20)));
}

static void await_trimming(const footprint *before, int in_use, void (*pass_time)(void))
{
    for (int64_t end = weft_now() + 60000 * MILLISECOND; !is_back_to(before, in_use); pass_time())
        CHECK_THAT(weft_now() < end, "%d stacks, %d threads and %zu MiB stay", (int)stats().stacks,
                   thread_count(), resident_bytes() >> 20);
    CHECK_LE(DEPTH, weft_deepest_stack(scheduler));
}

static void sleep_a_little(void)
{
    weft_sleep(100 * MILLISECOND);
}

CASE(trimming, a_burst_goes_back_between_runs_and_can_come_again)
{
    footprint before = start();
    CHECK_OK(weft_run(scheduler, burst, NULL));
    await_trimming(&before, 1, sleep_a_little);
    CHECK_OK(weft_run(scheduler, burst, NULL));
    finish_scheduler();
}

static void burst_and_sleep(void *before)
{
    burst(NULL);
    await_trimming(before, 1, sleep_a_little);
}

CASE(trimming, a_burst_goes_back_while_the_root_sleeps)
{
    footprint before = start();
    CHECK_OK(weft_run(scheduler, burst_and_sleep, &before));
    finish_scheduler();
}

static void call_helper(void *unused)
{
    CHECK_OK(weft_blocking(do_nothing, unused));
}

static void run_a_frame(void)
{
    CHECK_OK(weft_run(scheduler, call_helper, NULL));
    usleep(2000);
}

ONE_CASE(trimming, a_burst_goes_back_under_a_frame_loop)
{
    footprint before = start();
    before.threads += 2;
    CHECK_OK(weft_run(scheduler, burst, NULL));
    await_trimming(&before, 80, run_a_frame);
    finish_scheduler();
}

enum { SLEEPERS = 10 };

static void walk_the_fibers(void)
{
    FILE *out = open_temporary();
    CHECK(out != NULL);
    CHECK_EQ(weft_dump(scheduler, out), SLEEPERS);
    CHECK_LE(DEPTH, weft_deepest_stack(scheduler));
    fclose(out);
    usleep(5000);
}

static void burst_among_sleepers(void *event)
{
    spawn_many(SLEEPERS / 2, await_event, event, NULL);
    burst(NULL);
    spawn_many(SLEEPERS / 2, await_event, event, NULL);
}

ONE_CASE(trimming, spares_the_stacks_in_use_and_those_who_walk_them)
{
    weft_event go = {0};
    footprint before = start();
    before.resident += 16 << 20; /* for the unwinder and the symbols */
    CHECK_OK(weft_run(scheduler, burst_among_sleepers, &go));
    while (stats().live_fibers != SLEEPERS)
        usleep(1000);
    usleep(100000);
    await_trimming(&before, 1 + SLEEPERS, walk_the_fibers);
    weft_event_set(&go);
    finish_scheduler();
}
