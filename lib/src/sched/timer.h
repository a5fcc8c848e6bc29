/* Deadlines of parked jobs. */
#ifndef WEFT_TIMER_H
#define WEFT_TIMER_H

#include "sched/state.h"

void wf_timer_start(struct worker *w, struct waiter *waiter);
/* After this, no timer touches the waiter. `owner` is the worker that started it. */
void wf_timer_cancel(struct worker *owner, struct waiter *waiter);

/* Wakes the jobs whose deadlines have passed. `w` is the calling worker, or NULL. */
void wf_timers_fire(weft_scheduler *s, struct worker *w);

#endif
