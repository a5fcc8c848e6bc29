/* Deadlines of parked jobs. */
#ifndef WEFT_TIMER_H
#define WEFT_TIMER_H

#include "sched/worker.h"

/* Returns whether this is now the first deadline, for which no sleeper will wake. */
bool wf_timer_start(struct worker *w, struct waiter *waiter);
/* After this, no timer touches the waiter. `owner` is the worker that started it. */
void wf_timer_cancel(struct worker *owner, struct waiter *waiter);

/* Wakes the jobs whose deadlines have passed, on whichever worker they parked. */
void wf_timers_fire(struct worker *w);

/* Takes timers off the busy path if there are none. */
void wf_timers_stand_down(struct weft_scheduler *s);

#endif
