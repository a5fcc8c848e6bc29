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

/* ---- Waits that are over before they begin ---- */

static weft_counter steps;
static weft_progress rows;
static weft_event ready;
static weft_barrier barrier;
static weft_channel *channel;

/* Each does one thing, which its name tells. */
static void act(void *text)
{
    const char *name = text;
    char item = 0;
    if (strncmp(name, "step", 4) == 0)
        weft_counter_add(&steps, -1);
    else if (strncmp(name, "needs step", 10) == 0)
        weft_wait(&steps, '0' - name[11]);
    else if (strncmp(name, "row", 3) == 0)
        weft_progress_set(&rows, (uint64_t)(name[4] - '0'));
    else if (strcmp(name, "needs row 4") == 0)
        weft_progress_wait(&rows, 4);
    else if (strcmp(name, "setter") == 0)
        weft_event_set(&ready);
    else if (strcmp(name, "needs event") == 0)
        weft_event_wait(&ready);
    else if (strcmp(name, "releaser") == 0)
        weft_semaphore_release(&tokens[0], 1);
    else if (strcmp(name, "needs token") == 0)
        weft_semaphore_acquire(&tokens[0]);
    else if (strcmp(name, "sender") == 0 || strcmp(name, "needs room") == 0)
        require(weft_channel_send(channel, &item));
    else if (strcmp(name, "closer") == 0)
        weft_channel_close(channel);
    else if (strcmp(name, "needs item") == 0 || strcmp(name, "needs end") == 0)
        (void)weft_channel_receive(channel, &item);
    else
        weft_barrier_wait(&barrier);
}

static uint64_t suspended_jobs(void)
{
    weft_stats stats;
    weft_get_stats(scheduler, &stats);
    return stats.live_fibers;
}

static void over(void)
{
    static char *const in_turn[] = {"step 1",       "step 2",      "step 3",    "needs step 1",
                                    "needs step 2", "row 5",       "row 9",     "needs row 4",
                                    "setter",       "needs event", "releaser",  "needs token",
                                    "sender",       "needs item",  "needs room"};
    weft_counter done = {0}, before = {0};
    require(weft_barrier_init(&barrier, 2) | weft_channel_create(&channel, 1, 1));
    for (uint64_t i = 0; i < 100000; i++) /* until nobody is taken to watch it */
        weft_progress_set(&rows, 0);
    start();
    for (size_t i = 0; i < sizeof in_turn / sizeof *in_turn; i++) {
        kick(in_turn[i], act, in_turn[i], &done);
        weft_wait(&done, 0);
    }
    require(weft_channel_receive(channel, &(char){0}));
    kick("closer", act, "closer", &done);
    weft_wait(&done, 0);
    kick("needs end", act, "needs end", &done);
    weft_wait(&done, 0);
    weft_channel_destroy(channel);

    kick("early", act, "early", &done);
    do
        weft_sleep(100000);
    while (suspended_jobs() == 0);
    kick("last at barrier", act, "last at barrier", &done);
    kick("before", do_nothing, NULL, &before);
    weft_kick_after(&before, &(weft_job){.fn = do_nothing, .arg = &done, .name = "after"}, &done);
    weft_wait(&done, 0);
}

/* ---- Each way to start a job ---- */

static void skip_range(size_t begin, size_t end, void *unused)
{
    (void)begin, (void)end, (void)unused;
}

static void forks(void)
{
    static weft_job batch[1000];
    weft_counter done = {0};
    start();
    for (int i = 0; i < 3; i++) {
        kick("kicked", do_nothing, NULL, &done);
        weft_wait(&done, 0);
    }
    for (size_t i = 0; i < 1000; i++)
        batch[i] = (weft_job){.fn = do_nothing, .name = "batched"};
    weft_kick_batch(batch, 1000, &done);
    weft_kick(&(weft_job){do_nothing, &done, WEFT_PRIORITY_HIGH, 0, "urgent"}, &done);
    stand_by(&done);
    weft_join(do_nothing, NULL, do_nothing, NULL);
    weft_for(5, 1, WEFT_PRIORITY_NORMAL, skip_range, NULL);
}

static void frames(void)
{
    weft_counter done = {0};
    start();
    require(weft_run(scheduler, do_nothing, NULL));
    require(weft_submit(scheduler, &(weft_job){.fn = do_nothing, .name = "frame"}, &done));
    weft_wait(&done, 0);
    require(weft_run(scheduler, do_nothing, NULL));
    require(weft_trace_stop(scheduler, stdout));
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
    } scenes[] = {{"names", named_jobs},
                  {"pairs", pairs},
                  {"sources", sources},
                  {"over", over},
                  {"forks", forks}};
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
    if (strcmp(argv[1], "frames") == 0)
        frames();
    else
        require(weft_run(scheduler, root, argv[1]));
    weft_destroy(scheduler);
    return 0;
}
