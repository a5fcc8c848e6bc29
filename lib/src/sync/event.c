/* An event is a counter that is either 0 or -1. */
#include "sched/sched.h"

enum { IS_CLEAR = 0, IS_SET = -1 };

void weft_event_wait(weft_event *e)
{
    wf_counter_wait(&e->state_, IS_SET, WEFT_FOREVER, "weft_event_wait");
}

int weft_event_wait_until(weft_event *e, int64_t deadline)
{
    return wf_counter_wait(&e->state_, IS_SET, deadline, "weft_event_wait_until");
}

void weft_event_set(weft_event *e)
{
    wf_counter_set(&e->state_, IS_SET);
}

void weft_event_reset(weft_event *e)
{
    wf_counter_set(&e->state_, IS_CLEAR);
}
