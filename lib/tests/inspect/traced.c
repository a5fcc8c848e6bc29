/* A program for test_trace.py: traced SCENE WORKERS MAX_EVENTS [NAME...] writes a trace. */
#include <stdlib.h>
#include <string.h>

#include "traffic.h"

enum { ROUNDS = 200 };

static weft_scheduler *scheduler;
static size_t max_events;
static char **names;

static void require(int status)
{
    if (status != 0)
        abort();
}

static void start(void)
{
    require(weft_trace_start(scheduler, max_events));
}

static void kick(const char *name, weft_fn *fn, void *arg, weft_counter *done)
{
    weft_kick(&(weft_job){.fn = fn, .arg = arg, .name = name}, done);
}

/* A timed wait runs no job itself. */
static void stand_by(weft_counter *done)
{
    require(weft_wait_until(done, 0, WEFT_FOREVER - 1));
}

static void do_nothing(void *unused)
{
    (void)unused;
}

static void named_jobs(void)
{
    start();
    for (char **name = names; *name; name++) {
        weft_counter done = {0};
        kick(**name ? *name : NULL, do_nothing, NULL, &done);
        weft_wait(&done, 0);
    }
}

/* ---- Two pairs of jobs that wake only their partners ---- */

static weft_counter turns[2];
static weft_semaphore tokens[2];

static void play_by_counter(void *second)
{
    int me = second != NULL;
    for (int round = 0; round < ROUNDS; round++) {
        weft_wait(&turns[me], -round - me);
        weft_counter_add(&turns[!me], -1);
    }
}

static void play_by_semaphore(void *second)
{
    int me = second != NULL;
    for (int round = 0; round < ROUNDS; round++) {
        weft_semaphore_acquire(&tokens[me]);
        weft_semaphore_release(&tokens[!me], 1);
    }
}

static void pairs(void)
{
    weft_counter done = {0};
    weft_semaphore_release(&tokens[0], 1);
    start();
    kick("ping", play_by_counter, NULL, &done);
    kick("pong", play_by_counter, &done, &done);
    kick("tick", play_by_semaphore, NULL, &done);
    kick("tock", play_by_semaphore, &done, &done);
    stand_by(&done);
}

/* ---- Each source of a wake-up ---- */

static void await_event(void *event)
{
    weft_event_wait(event);
}

static void set_event(void *event)
{
    weft_event_set(event);
}

/* Returns only once the job that waits for this helper has left its worker. */
static void outlast_suspension(void *unused)
{
    (void)unused;
    for (weft_stats stats = {0}; stats.live_fibers == 0; weft_get_stats(scheduler, &stats))
        weft_sleep(100000);
}

static void sources(void)
{
    weft_event event = {0};
    weft_counter done = {0};
    start();
    kick("setter", set_event, &event, NULL);
    kick("inner", await_event, &event, &done);
    weft_wait(&done, 0);

    kick("child", do_nothing, NULL, &done);
    stand_by(&done);

    kick("other", do_nothing, NULL, NULL);
    weft_yield();

    require(weft_blocking(outlast_suspension, NULL));

    /* A sleep that is over before it has begun suspends nothing. */
    weft_stats before, after;
    weft_get_stats(scheduler, &before);
    do {
        weft_sleep(2000000);
        weft_get_stats(scheduler, &after);
    } while (after.suspensions == before.suspensions);
}

/* ---- A trace that begins and ends in the middle of things ---- */

static void midstream(void)
{
    traffic t = {0};
    traffic_start(&t, scheduler);
    traffic_await_progress(&t);
    start();
    for (int i = 0; i < 10; i++)
        traffic_await_progress(&t);
    require(weft_trace_stop(scheduler, stdout));
    traffic_stop(&t);
}

static void root(void *scene)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"names", named_jobs}, {"pairs", pairs}, {"sources", sources}};
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(scene, scenes[i].name) == 0) {
            scenes[i].play();
            require(weft_trace_stop(scheduler, stdout));
            return;
        }
    midstream();
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    max_events = strtoul(argv[3], NULL, 10);
    names = &argv[4];
    require(weft_create(&scheduler, &(weft_config){.workers = (int)strtol(argv[2], NULL, 10)}));
    require(weft_run(scheduler, root, argv[1]));
    weft_destroy(scheduler);
    return 0;
}
