#include "traffic.h"

#include <stdlib.h>

enum { LANES = 6, DEPTHS = 5 };

/* Waits at changing depths and writes over the frames of the wait before, so
 * that a stack is never the same for long. */
__attribute__((noinline)) static void descend(traffic *t, int depth)
{
    volatile char filling[200];
    for (size_t i = 0; i < sizeof filling; i++)
        filling[i] = (char)0xa5;
    if (depth > 0) {
        descend(t, depth - 1);
    } else {
        weft_mutex_lock(&t->mutex);
        weft_yield();
        weft_mutex_unlock(&t->mutex);
    }
    KEEP_FRAME();
}

static void traffic_errand(void *arg)
{
    traffic *t = arg;
    descend(t, t->rounds % DEPTHS);
    KEEP_FRAME();
}

static void traffic_lane(void *arg)
{
    traffic *t = arg;
    while (!t->stop) {
        weft_counter done = {0};
        const weft_job errand = {.fn = traffic_errand, .arg = t, .name = "errand"};
        weft_kick(&errand, &done);
        weft_kick(&errand, &done);
        weft_wait(&done, 0);
        descend(t, t->rounds % DEPTHS);
        if (++t->rounds % 16 == 0)
            weft_sleep(10000);
    }
}

void traffic_start(traffic *t, weft_scheduler *s)
{
    for (int i = 0; i < LANES; i++)
        if (weft_submit(s, &(weft_job){.fn = traffic_lane, .arg = t, .name = "lane"}, &t->lanes))
            abort();
}

void traffic_await_progress(traffic *t)
{
    for (int rounds = t->rounds; t->rounds < rounds + LANES;)
        weft_sleep(50000);
}

void traffic_stop(traffic *t)
{
    t->stop = true;
    weft_wait(&t->lanes, 0);
}
